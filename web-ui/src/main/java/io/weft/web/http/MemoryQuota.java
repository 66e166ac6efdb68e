package io.weft.web.http;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Shares an amount of memory among users. A user may hold no more than is left for the others, so
 * one user gets at most half, and a newcomer still finds room. Use it on the API's context.
 */
public final class MemoryQuota {
  private final Map<String, Long> heldBy = new HashMap<>();
  private final String purpose;
  private final long totalBytes;
  private final Duration retryAfter;
  private long heldBytes;

  /** {@code purpose} names what the memory is for in a refusal, such as "open streams". */
  public MemoryQuota(String purpose, long totalBytes, Duration retryAfter) {
    this.purpose = purpose;
    this.totalBytes = totalBytes;
    this.retryAfter = retryAfter;
  }

  /** Returns the action that releases the bytes, which must run exactly once. */
  Runnable take(String user, long bytes) {
    long own = heldBy.getOrDefault(user, 0L);
    if (own + bytes > totalBytes - heldBytes - bytes) {
      throw Refusal.throttled(
          "%s holds %s of the %s that the ResourceManager has for %s, and may not hold more than is left for others"
              .formatted(user, Sizes.format(own), Sizes.format(totalBytes), purpose),
          retryAfter);
    }
    add(user, bytes);
    return () -> add(user, -bytes);
  }

  private void add(String user, long bytes) {
    heldBytes += bytes;
    heldBy.merge(user, bytes, Long::sum);
    heldBy.remove(user, 0L);
  }
}
