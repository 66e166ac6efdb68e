package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tells of its threads, and does what a message to "order.N" says, where N counts the instances in
 * the JVM from 1.
 */
public final class Threaded extends VerticleBase {
  private static final AtomicInteger CREATED = new AtomicInteger();

  private final int number = CREATED.incrementAndGet();

  @Override
  public Future<?> start() {
    if (number == config().getInteger("failing", 0)) {
      return vertx.timer(200).compose(due -> Future.failedFuture("number " + number + " fails"));
    }
    return vertx.eventBus().<String>consumer("order." + number, this::obey).completion();
  }

  /** A later instance takes longer to stop. */
  @Override
  public Future<?> stop() {
    return vertx.timer(200L * number).onSuccess(due -> System.out.println("stopped " + number));
  }

  private void obey(Message<String> order) {
    order.reply(
        "%s on Java %d in %s with %s"
            .formatted(
                context.threadingModel(),
                Runtime.version().feature(),
                Thread.currentThread(),
                config().encode()));
    switch (order.body()) {
      case "hang" -> new CompletableFuture<Void>().join();
      case "undeploy" -> vertx.undeploy(deploymentID());
      default -> {}
    }
  }
}
