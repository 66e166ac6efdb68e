package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Answers each HTTP request with the reply to "hello" from the address in its path. */
public final class Relay extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx
        .createHttpServer()
        .requestHandler(
            request ->
                vertx
                    .eventBus()
                    .request(request.path().substring(1), "hello")
                    .map(reply -> reply.body().toString())
                    .otherwise(Throwable::toString)
                    .onSuccess(request.response()::end))
        .listen(Integer.parseInt(System.getenv("WEFT_PORT_HTTP")), System.getenv("WEFT_HOST"));
  }
}
