package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Answers each HTTP request with the id of its process. */
public final class Hello extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx
        .createHttpServer()
        .requestHandler(
            request -> request.response().end(Long.toString(ProcessHandle.current().pid())))
        .listen(Integer.parseInt(config().getString("port")), "127.0.0.1");
  }
}
