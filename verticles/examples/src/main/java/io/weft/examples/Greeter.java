package io.weft.examples;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import io.vertx.core.shareddata.Counter;

/** Answers on the event bus, and counts the greetings of all its instances together. */
public final class Greeter extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx.eventBus().consumer("greet", this::greet).completion();
  }

  private void greet(Message<String> name) {
    String greeting = config().getString("greeting", "hello");
    vertx
        .sharedData()
        .getCounter("greetings")
        .compose(Counter::incrementAndGet)
        .onSuccess(count -> name.reply("%s %s, number %d".formatted(greeting, name.body(), count)))
        .onFailure(cause -> name.fail(503, cause.getMessage()));
  }
}
