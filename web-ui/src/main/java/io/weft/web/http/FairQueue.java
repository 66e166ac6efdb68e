package io.weft.web.http;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs each user's work one piece at a time, so that no user waits behind another. After each
 * piece, the user pauses in proportion to the time that it took on the engine's thread. All users
 * together thus take about a fifth of that thread. Use the queue on the API's context.
 */
public final class FairQueue {
  private static final int PAUSE_FACTOR = 4;

  /** Counts cpu time, because garbage collection and a busy host are not the user's doing. */
  public static final class Meter {
    private volatile long spentNanos;

    public <T> T time(Supplier<T> work) {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      long startNanos = threads.getCurrentThreadCpuTime();
      try {
        return work.get();
      } finally {
        spentNanos = threads.getCurrentThreadCpuTime() - startNanos;
      }
    }
  }

  /**
   * Each user's waiting work. A user has an entry while a piece runs, and for the pause after it.
   */
  private final Map<String, Set<Runnable>> waiting = new HashMap<>();

  private final Vertx vertx;

  public FairQueue(Vertx vertx) {
    this.vertx = vertx;
  }

  /**
   * Queues work. {@code onWithdrawal} is given an action that drops the work, and fails its result,
   * if it has not yet begun.
   */
  public <T> Future<T> run(
      String user, Consumer<Runnable> onWithdrawal, Function<Meter, Future<T>> work) {
    Promise<T> result = Promise.promise();
    Runnable turn =
        () -> {
          Meter meter = new Meter();
          Future.succeededFuture(meter)
              .compose(work)
              .onComplete(result)
              .onComplete(done -> pause(user, meter.spentNanos));
        };
    Set<Runnable> queue = waiting.get(user);
    if (queue == null) {
      waiting.put(user, new LinkedHashSet<>());
      turn.run();
    } else {
      queue.add(turn);
      onWithdrawal.accept(
          () -> {
            if (queue.remove(turn)) {
              result.fail(Refusal.unavailable("the client has left"));
            }
          });
    }
    return result.future();
  }

  private void pause(String user, long spentNanos) {
    long millis = TimeUnit.NANOSECONDS.toMillis(spentNanos * PAUSE_FACTOR * waiting.size());
    if (millis == 0) {
      vertx.runOnContext(later -> next(user));
    } else {
      vertx.setTimer(millis, due -> next(user));
    }
  }

  private void next(String user) {
    Iterator<Runnable> queue = requireNonNull(waiting.get(user)).iterator();
    if (queue.hasNext()) {
      Runnable turn = queue.next();
      queue.remove();
      turn.run();
    } else {
      waiting.remove(user);
    }
  }
}
