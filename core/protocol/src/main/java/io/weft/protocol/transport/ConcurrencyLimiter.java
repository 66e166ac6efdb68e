package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/**
 * Limits how many requests to nodes are in flight at a time. The others wait in order of arrival.
 */
public final class ConcurrencyLimiter {
  private static final int MAX_WAITING = 50_000;

  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private final Loop loop;
  private final int permits;
  private final long permitMillis;
  private int permitsInUse;

  /**
   * A request returns its permit after {@code permitMillis} at the latest, since waiting for a slow
   * node costs the loop nothing.
   */
  public ConcurrencyLimiter(Loop loop, int permits, long permitMillis) {
    this.permitMillis = permitMillis;
    this.permits = permits;
    this.loop = loop;
  }

  public <T> Future<T> submit(Supplier<Future<T>> work) {
    if (waiting.size() >= MAX_WAITING) {
      return Future.failedFuture(Refusal.unavailable("too many nodes wait for their turn"));
    }
    Promise<T> result = Promise.promise();
    waiting.add(
        () -> {
          Promise<Void> released = Promise.promise();
          released.future().onComplete(once -> loop.execute(this::releasePermit));
          loop.after(permitMillis, released::tryComplete);
          work.get().onComplete(done -> released.tryComplete()).onComplete(result);
        });
    startNext();
    return result.future();
  }

  private void releasePermit() {
    permitsInUse--;
    startNext();
  }

  private void startNext() {
    if (permitsInUse < permits && !waiting.isEmpty()) {
      permitsInUse++;
      waiting.remove().run();
    }
  }
}
