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
 * Runs each user's work one piece at a time. What a piece spends on the engine's thread is paid for
 * with a rest, so that all users together take about a fifth of that thread, and none waits behind
 * another. Use it on the API's context.
 */
public final class FairQueue {
  private static final int REST_FACTOR = 4;

  /** Counts cpu time, since the collector's pauses and a busy host are not the user's doing. */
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

  /** By user, what waits. A user is here while a piece runs or rests. */
  private final Map<String, Set<Runnable>> waiting = new HashMap<>();

  private final Vertx vertx;

  public FairQueue(Vertx vertx) {
    this.vertx = vertx;
  }

  /** Work that is withdrawn before its turn is dropped, and its result fails. */
  public <T> Future<T> run(
      String user, Consumer<Runnable> onWithdrawal, Function<Meter, Future<T>> work) {
    Promise<T> result = Promise.promise();
    Runnable turn =
        () -> {
          Meter meter = new Meter();
          Future.succeededFuture(meter)
              .compose(work)
              .onComplete(result)
              .onComplete(done -> rest(user, meter.spentNanos));
        };
    Set<Runnable> line = waiting.get(user);
    if (line == null) {
      waiting.put(user, new LinkedHashSet<>());
      turn.run();
    } else {
      line.add(turn);
      onWithdrawal.accept(
          () -> {
            if (line.remove(turn)) {
              result.fail(Refusal.unavailable("the client has left"));
            }
          });
    }
    return result.future();
  }

  private void rest(String user, long spentNanos) {
    long millis = TimeUnit.NANOSECONDS.toMillis(spentNanos * REST_FACTOR * waiting.size());
    if (millis == 0) {
      vertx.runOnContext(later -> next(user));
    } else {
      vertx.setTimer(millis, due -> next(user));
    }
  }

  private void next(String user) {
    Iterator<Runnable> line = requireNonNull(waiting.get(user)).iterator();
    if (line.hasNext()) {
      Runnable turn = line.next();
      line.remove();
      turn.run();
    } else {
      waiting.remove(user);
    }
  }
}
