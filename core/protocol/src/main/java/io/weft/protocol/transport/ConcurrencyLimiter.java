package io.weft.protocol.transport;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/** Lets a few exchanges with nodes be under way at a time, in the order of their coming. */
public final class ConcurrencyLimiter {
  private static final int MAX_WAITING = 50_000;

  /** A node that is slow to answer costs this loop nothing, and so gives up its lane. */
  private static final long LANE_MILLIS = 50;

  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private final Loop loop;
  private final int lanes;
  private int busyLanes;

  public ConcurrencyLimiter(Loop loop, int lanes) {
    this.lanes = lanes;
    this.loop = loop;
  }

  public <T> Future<T> pass(Supplier<Future<T>> work) {
    if (waiting.size() >= MAX_WAITING) {
      return Future.failedFuture(Refusal.unavailable("too many nodes wait for their turn"));
    }
    Promise<T> result = Promise.promise();
    waiting.add(
        () -> {
          Promise<Void> left = Promise.promise();
          left.future().onComplete(once -> loop.execute(this::freeLane));
          loop.after(LANE_MILLIS, left::tryComplete);
          work.get().onComplete(done -> left.tryComplete()).onComplete(result);
        });
    letNextIn();
    return result.future();
  }

  private void freeLane() {
    busyLanes--;
    letNextIn();
  }

  private void letNextIn() {
    if (busyLanes < lanes && !waiting.isEmpty()) {
      busyLanes++;
      waiting.remove().run();
    }
  }
}
