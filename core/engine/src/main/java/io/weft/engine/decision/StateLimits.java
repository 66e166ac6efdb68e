package io.weft.engine.decision;

import io.weft.api.Sizes;

/**
 * How many bytes of the ResourceManager's memory users' work may take.
 *
 * @param totalBytes for all users together
 * @param userBytes for each user
 */
public record StateLimits(long totalBytes, long userBytes) {
  /** For an engine that is no ResourceManager's, as in a simulation. */
  public static final StateLimits NONE = of(1L << 50);

  private static final long MIN_QUEUED_BYTES = 8 * Sizes.MIB;

  /**
   * A ResourceManager holds the state up to three times: the engine's copy, the committed copy, and
   * the last snapshot. Its journal's log and its queues need room too.
   */
  public static StateLimits forHeap(long heapBytes) {
    return of(heapBytes / 5);
  }

  /** What may wait for the journal, and again what may wait for the nodes. */
  public long queuedBytes() {
    return Math.max(MIN_QUEUED_BYTES, totalBytes / 4);
  }

  /** Each user may take half. */
  public static StateLimits of(long totalBytes) {
    return new StateLimits(totalBytes, totalBytes / 2);
  }
}
