package io.weft.container.bus;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts the requests that this JVM has received and not answered, so that a stop can wait for
 * them. Every request passes here, so there is only a counter for each second of arrival. Any
 * thread may call.
 */
final class OpenRequests {
  private static final long QUIET_MILLIS = 100;

  /** Stands for one open request. */
  static final class Ticket {
    private @Nullable AtomicLong openInItsSecond;

    private Ticket(AtomicLong openInItsSecond) {
      this.openInItsSecond = openInItsSecond;
    }

    /** Marks the request as answered. A second answer does not count. */
    void answer() {
      AtomicLong open = openInItsSecond;
      openInItsSecond = null;
      if (open != null) {
        open.decrementAndGet();
      }
    }
  }

  /** The count of open requests for each second of arrival, the oldest second first. */
  private final Deque<AtomicLong> openBySecond = new ArrayDeque<>();

  private final AtomicLong taken = new AtomicLong();
  private final Vertx vertx;
  private volatile AtomicLong openInThisSecond = new AtomicLong();

  /**
   * A request that is older than {@code timeoutMillis} is assumed never to be answered, and is
   * forgotten.
   */
  OpenRequests(Vertx vertx, long timeoutMillis) {
    this.vertx = vertx;
    openBySecond.add(openInThisSecond);
    vertx.setPeriodic(1000, due -> beginSecond(timeoutMillis / 1000 + 1));
  }

  Ticket take() {
    AtomicLong open = openInThisSecond;
    open.incrementAndGet();
    taken.incrementAndGet();
    return new Ticket(open);
  }

  /**
   * Completes once no request has been open or has arrived for a moment. That moment also lets the
   * last replies leave.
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
