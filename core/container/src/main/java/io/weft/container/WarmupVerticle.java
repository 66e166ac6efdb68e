package io.weft.container;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.shareddata.Counter;

/**
 * Uses the features that most verticles use, so that {@code weft warm-up} archives their classes.
 */
public final class WarmupVerticle extends VerticleBase {
  @Override
  public Future<?> start() {
    vertx.eventBus().consumer("echo", message -> message.reply(message.body()));
    return Future.all(
        vertx.eventBus().request("echo", config().copy()),
        vertx.sharedData().getCounter("starts").compose(Counter::incrementAndGet),
        vertx
            .createHttpServer()
            .requestHandler(request -> request.response().end())
            .listen(0, "127.0.0.1"));
  }
}
