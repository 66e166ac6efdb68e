package io.weft.control.manager;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.Refusal;
import io.weft.protocol.Loop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Supplier;

/**
 * Lets a few joins through at a time. After a takeover all nodes come at once, each with all that
 * it holds, and a user's request would wait behind them all.
 */
final class Turnstile {
  private static final int LANES = 2;
  private static final int MAX_WAITING = 50_000;

  /** A node that is slow to answer costs this loop nothing, and so gives up its lane. */
  private static final long LANE_MILLIS = 50;

  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private final Loop loop;
  private int busyLanes;

  Turnstile(Loop loop) {
    this.loop = loop;
  }

  <T> Future<T> pass(Supplier<Future<T>> work) {
    if (waiting.size() >= MAX_WAITING) {
      return Future.failedFuture(Refusal.unavailable("too many nodes are joining"));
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
    if (busyLanes < LANES && !waiting.isEmpty()) {
      busyLanes++;
      waiting.remove().run();
    }
  }
}
