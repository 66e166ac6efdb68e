package io.weft.masters.service;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * The time of one pass of the {@link Reconciler}. The clock remembers the earliest future deadline
 * that the pass checked, which is when the next pass is due.
 */
final class ReconcileClock {
  final long nowMillis;
  private final long pulledAtMillis;
  private OptionalLong next = OptionalLong.empty();

  /**
   * {@code pulledAtMillis} is when one of the app's instances may last have waited for its image.
   */
  ReconcileClock(long nowMillis, long pulledAtMillis) {
    this.pulledAtMillis = pulledAtMillis;
    this.nowMillis = nowMillis;
  }

  OptionalLong next() {
    return next;
  }

  /** Whether a deadline has come. If not, the next pass is due no later than the deadline. */
  boolean isDue(long atMillis) {
    if (atMillis > nowMillis) {
      wakeBy(atMillis);
    }
    return atMillis <= nowMillis;
  }

  /** As {@link #isDue}, for a wait that begins again after each pull. */
  boolean hasTimedOut(long sinceMillis, Duration timeout) {
    return isDue(Math.max(sinceMillis, pulledAtMillis) + timeout.toMillis());
  }

  void wakeBy(long atMillis) {
    next = OptionalLong.of(Math.min(atMillis, next.orElse(Long.MAX_VALUE)));
  }
}
