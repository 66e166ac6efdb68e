package io.weft.masters.service;

import java.util.OptionalLong;

/**
 * The time of one pass of the {@link Reconciler}. The clock remembers the earliest future deadline
 * that the pass checked, which is when the next pass is due.
 */
final class ReconcileClock {
  final long nowMillis;
  private OptionalLong next = OptionalLong.empty();

  ReconcileClock(long nowMillis) {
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

  void wakeBy(long atMillis) {
    next = OptionalLong.of(Math.min(atMillis, next.orElse(Long.MAX_VALUE)));
  }
}
