package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import java.util.concurrent.CompletableFuture;

/** Blocks its event loop for ever at a message to "hang", and serves HTTP slowly until then. */
public final class Stuck extends VerticleBase {
  @Override
  public Future<?> start() {
    vertx.eventBus().consumer("hang", go -> new CompletableFuture<Void>().join());
    return vertx
        .createHttpServer()
        .requestHandler(
            request -> {
              request.response().setChunked(true).write("begun, ");
              vertx.setTimer(5000, due -> request.response().end("done"));
            })
        .listen(Integer.parseInt(System.getenv("WEFT_PORT_HTTP")), System.getenv("WEFT_HOST"));
  }
}
