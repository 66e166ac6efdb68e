package io.weft.masters.service;

import java.util.OptionalLong;

/** The moment of one review. It remembers the earliest later moment that the review waited for. */
final class ReconcileClock {
  final long nowMillis;
  private OptionalLong next = OptionalLong.empty();

  ReconcileClock(long nowMillis) {
    this.nowMillis = nowMillis;
  }

  OptionalLong next() {
    return next;
  }

  /** Whether a moment has come. If not, the next review is no later than it. */
  boolean isDue(long atMillis) {
    if (atMillis > nowMillis) {
      reviewBy(atMillis);
    }
    return atMillis <= nowMillis;
  }

  void reviewBy(long atMillis) {
    next = OptionalLong.of(Math.min(atMillis, next.orElse(Long.MAX_VALUE)));
  }
}
