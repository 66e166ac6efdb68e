package io.weft.web.auth;

import io.weft.api.Refusal;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Holds each user to a rate of requests, with bursts of two seconds' worth. */
final class RateLimiter {
  private static final long BURST_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** For each user, when their requests so far would end if they were spread out at the rate. */
  private final Map<String, Long> paidUntilNanos = new HashMap<>();

  private final int perSecond;

  RateLimiter(int perSecond) {
    this.perSecond = perSecond;
  }

  void admit(String user, long nowNanos) {
    long owedNanos =
        Math.max(0, paidUntilNanos.getOrDefault(user, nowNanos) - nowNanos)
            + TimeUnit.SECONDS.toNanos(1) / perSecond;
    if (owedNanos > BURST_NANOS) {
      throw Refusal.throttled(
          user + " may make " + perSecond + " requests a second",
          Duration.ofMillis((owedNanos - BURST_NANOS + 999_999) / 1_000_000));
    }
    paidUntilNanos.put(user, nowNanos + owedNanos);
  }

  void forgetIdle(long nowNanos) {
    paidUntilNanos.values().removeIf(until -> until - nowNanos < 0);
  }
}
