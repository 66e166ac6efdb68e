package io.weft.examples;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;

/** Passes {@code GET /NAME} on to a {@link Greeter}, on whichever host that runs. */
public final class Gateway extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx
        .createHttpServer()
        .requestHandler(this::handle)
        .listen(config().getInteger("port", 8080), config().getString("host", "127.0.0.1"));
  }

  private void handle(HttpServerRequest request) {
    HttpServerResponse response = request.response().putHeader("Content-Type", "text/plain");
    if ("/health".equals(request.path())) {
      response.end();
      return;
    }
    vertx
        .eventBus()
        .request("greet", request.uri().substring(1))
        .onSuccess(reply -> response.end(reply.body() + "\n"))
        .onFailure(cause -> response.setStatusCode(503).end(cause.getMessage() + "\n"));
  }
}
