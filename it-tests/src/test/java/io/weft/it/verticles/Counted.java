package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/**
 * With a port, passes each path to the bus, and answers 500 if that fails. Without a port, consumes
 * those requests, and fails the ones for "/bad".
 */
public final class Counted extends VerticleBase {
  @Override
  public Future<?> start() {
    String port = System.getenv("WEFT_PORT_HTTP");
    return port == null ? consume() : serve(Integer.parseInt(port));
  }

  private Future<?> consume() {
    return vertx
        .eventBus()
        .consumer(
            "paths",
            request -> {
              if (request.body().equals("/bad")) {
                request.fail(1, "bad");
              } else {
                request.reply("good");
              }
            })
        .completion();
  }

  private Future<?> serve(int port) {
    return vertx
        .createHttpServer()
        .requestHandler(
            request ->
                vertx
                    .eventBus()
                    .request("paths", request.path())
                    .onComplete(
                        reply ->
                            request.response().setStatusCode(reply.succeeded() ? 200 : 500).end()))
        .listen(port, System.getenv("WEFT_HOST"));
  }
}
