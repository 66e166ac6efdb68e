package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Keeps requests to "echo" in flight for the milliseconds that "ping" is sent, and answers their
 * rate.
 */
public final class Pinger extends VerticleBase {
  private static final int IN_FLIGHT = 100;

  private long replies;

  @Override
  public Future<?> start() {
    return vertx.eventBus().consumer("ping", this::measure).completion();
  }

  private void measure(Message<String> order) {
    long millis = Long.parseLong(order.body());
    long endNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    List<Future<Void>> chains = new ArrayList<>();
    replies = 0;
    for (int chain = 0; chain < IN_FLIGHT; chain++) {
      Promise<Void> done = Promise.promise();
      ping(endNanos, done);
      chains.add(done.future());
    }
    Future.all(chains)
        .onComplete(
            all -> order.reply(Long.toString(replies * 1000 / millis)),
            cause -> order.fail(1, cause.toString()));
  }

  private void ping(long endNanos, Promise<Void> done) {
    if (System.nanoTime() - endNanos > 0) {
      done.complete();
      return;
    }
    vertx
        .eventBus()
        .request("echo", "sixteen letters.")
        .onComplete(
            reply -> {
              replies++;
              ping(endNanos, done);
            },
            done::fail);
  }
}
