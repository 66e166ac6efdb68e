package io.weft.container.bus;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The requests that this JVM has taken and not answered. Every request comes here, so they are only
 * counted, by the second in which they came. Any thread may call.
 */
final class OpenRequests {
  private static final long QUIET_MILLIS = 100;

  /** One request. */
  static final class Ticket {
    private @Nullable AtomicLong openInItsSecond;

    private Ticket(AtomicLong openInItsSecond) {
      this.openInItsSecond = openInItsSecond;
    }

    /** A second answer does not count. */
    void answer() {
      AtomicLong open = openInItsSecond;
      openInItsSecond = null;
      if (open != null) {
        open.decrementAndGet();
      }
    }
  }

  /** The oldest first. */
  private final Deque<AtomicLong> openBySecond = new ArrayDeque<>();

  private final AtomicLong taken = new AtomicLong();
  private final Vertx vertx;
  private volatile AtomicLong openInThisSecond = new AtomicLong();

  /**
   * A request that is older than {@code patienceMillis} counts as one that will never be answered.
   */
  OpenRequests(Vertx vertx, long patienceMillis) {
    this.vertx = vertx;
    openBySecond.add(openInThisSecond);
    vertx.setPeriodic(1000, due -> beginSecond(patienceMillis / 1000 + 1));
  }

  Ticket take() {
    AtomicLong open = openInThisSecond;
    open.incrementAndGet();
    taken.incrementAndGet();
    return new Ticket(open);
  }

  /**
   * Completes once none has been open or taken for a moment, in which the last replies leave too.
   */
  Future<Void> quiet() {
    long takenBefore = taken.get();
    boolean wasIdle = isIdle();
    Promise<Void> quiet = Promise.promise();
    vertx.setTimer(
        QUIET_MILLIS,
        due -> {
          if (wasIdle && takenBefore == taken.get()) {
            quiet.complete();
          } else {
            quiet().onComplete(quiet);
          }
        });
    return quiet.future();
  }

  private synchronized boolean isIdle() {
    return openBySecond.stream().allMatch(open -> open.get() <= 0);
  }

  private synchronized void beginSecond(long secondsKept) {
    openInThisSecond = new AtomicLong();
    openBySecond.add(openInThisSecond);
    if (openBySecond.size() > secondsKept) {
      openBySecond.remove();
    }
  }
}
