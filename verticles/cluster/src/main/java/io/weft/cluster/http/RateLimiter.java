package io.weft.cluster.http;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Holds each key to a rate, after a burst. Use it on one thread. */
public final class RateLimiter {
  private static final long SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** For each key, when its turns so far would end if they were spread out at the rate. */
  private final Map<String, Long> paidUntilNanos = new HashMap<>();

  private final long turnNanos;
  private final long burstNanos;
  private long sweptAtNanos;

  public RateLimiter(int perSecond, long burst) {
    this.turnNanos = SECOND_NANOS / perSecond;
    this.burstNanos = turnNanos * burst;
  }

  /** Takes a turn and returns zero, or else returns how long it is until the key's next turn. */
  public Duration acquire(String key, long nowNanos) {
    if (Math.abs(nowNanos - sweptAtNanos) > SECOND_NANOS) {
      sweptAtNanos = nowNanos;
      paidUntilNanos.values().removeIf(until -> until - nowNanos < 0);
    }
    long owedNanos = Math.max(0, paidUntilNanos.getOrDefault(key, nowNanos) - nowNanos) + turnNanos;
    if (owedNanos > burstNanos) {
      return Duration.ofMillis((owedNanos - burstNanos + 999_999) / 1_000_000);
    }
    paidUntilNanos.put(key, nowNanos + owedNanos);
    return Duration.ZERO;
  }
}
