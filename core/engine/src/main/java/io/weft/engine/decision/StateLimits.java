package io.weft.engine.decision;

import io.weft.api.Sizes;

/**
 * How many bytes of the ResourceManager's memory users' work may take.
 *
 * @param totalBytes for all users together
 * @param userBytes for each user
 */
public record StateLimits(long totalBytes, long userBytes) {
  /** No limit in practice, for an engine outside a ResourceManager, as in a simulation. */
  public static final StateLimits NONE = of(1L << 50);

  private static final long MIN_QUEUED_BYTES = 8 * Sizes.MIB;

  /**
   * Gives the state a fifth of the heap. A ResourceManager holds the state up to three times: the
   * engine's copy, the committed copy, and the last snapshot. The journal's log and the queues need
   * room too.
   */
  public static StateLimits forHeap(long heapBytes) {
    return of(heapBytes / 5);
  }

  /** How many bytes may wait for the journal. As many again may wait for the nodes. */
  public long queuedBytes() {
    return Math.max(MIN_QUEUED_BYTES, totalBytes / 4);
  }

  /** Limits in which each user may take half of the total. */
  public static StateLimits of(long totalBytes) {
    return new StateLimits(totalBytes, totalBytes / 2);
  }
}
