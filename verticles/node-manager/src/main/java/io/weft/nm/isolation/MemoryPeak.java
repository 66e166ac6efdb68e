package io.weft.nm.isolation;

/**
 * Works out the most memory that a container's processes have held, without the page cache.
 *
 * <p>The kernel's own peak sees a spike between two samples, but it includes the cache, even that
 * of files which have since been deleted. So the largest cache that was seen is subtracted from the
 * peak. A file may also come and go between two samples, so the remainder counts only as far as
 * page faults account for it. Writing a file causes no page faults.
 */
final class MemoryPeak {
  private static final long PAGE_BYTES = 4096;
  private static final long HUGE_PAGE_BYTES = 512 * PAGE_BYTES;

  private long largestCacheBytes;

  /**
   * A cgroup's counters at one moment. The faults are totals, and the peak is 0 if none is kept.
   */
  record Counters(
      long kernelPeakBytes, long cacheBytes, long faults, long hugeFaults, boolean outOfMemory) {}

  long estimate(Counters now) {
    if (now.outOfMemory()) {
      // The kernel drops all the cache that it can before it kills.
      return now.kernelPeakBytes() - now.cacheBytes();
    }
    largestCacheBytes = Math.max(largestCacheBytes, now.cacheBytes());
    return Math.min(
        now.kernelPeakBytes() - largestCacheBytes,
        now.faults() * PAGE_BYTES + now.hugeFaults() * HUGE_PAGE_BYTES);
  }
}
