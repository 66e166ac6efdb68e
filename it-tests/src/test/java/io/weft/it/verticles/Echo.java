package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Answers "echo" with what it was sent. */
public final class Echo extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx.eventBus().consumer("echo", message -> message.reply(message.body())).completion();
  }
}
