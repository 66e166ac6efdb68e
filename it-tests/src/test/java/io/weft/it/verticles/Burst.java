package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.Message;

/**
 * For each request to "burst", sends 20,000 numbers to the address in the request, without a pause.
 * It answers with how many of them the consumer, another {@code Burst}, has got in order.
 */
public final class Burst extends VerticleBase {
  private static final int COUNT = 20_000;

  private int inOrder;

  @Override
  public Future<?> start() {
    EventBus bus = vertx.eventBus();
    return config().containsKey("counts")
        ? bus.consumer(config().getString("counts"), this::count).completion()
        : bus.consumer("burst", this::burst).completion();
  }

  private void burst(Message<String> order) {
    for (int number = 0; number < COUNT; number++) {
      vertx.eventBus().send(order.body(), number);
    }
    vertx
        .eventBus()
        .request(order.body(), -1)
        .onComplete(reply -> order.reply(reply.body()), cause -> order.fail(1, cause.toString()));
  }

  private void count(Message<Integer> number) {
    if (number.body() == inOrder) {
      inOrder++;
    } else if (number.body() < 0) {
      number.reply(inOrder);
    }
  }
}
