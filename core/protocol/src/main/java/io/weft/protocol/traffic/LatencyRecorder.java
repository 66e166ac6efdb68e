package io.weft.protocol.traffic;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** Gathers {@link Latencies}, and allocates nothing for an answer. It is not thread-safe. */
public final class LatencyRecorder {
  private final long[] counts = new long[Latencies.BUCKETS];
  private long sumNanos;

  public void record(long nanos) {
    counts[Latencies.bucketOf(TimeUnit.NANOSECONDS.toMicros(nanos))]++;
    sumNanos += nanos;
  }

  /** Returns what has been recorded since the last call. */
  public Latencies take() {
    int used = counts.length;
    while (used > 0 && counts[used - 1] == 0) {
      used--;
    }
    Latencies taken =
        new Latencies(
            Arrays.stream(counts, 0, used).boxed().toList(),
            TimeUnit.NANOSECONDS.toMicros(sumNanos));
    Arrays.fill(counts, 0);
    sumNanos = 0;
    return taken;
  }
}
