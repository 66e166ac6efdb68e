package io.weft.protocol.traffic;

import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.stream.IntStream;

/**
 * A histogram of the times that answers took. Its buckets are fixed, so histograms can be added.
 *
 * @param counts the answers in each bucket of {@link #BOUNDS_MICROS}, and then the slower ones.
 *     Empty buckets at the end may be left out.
 */
public record Latencies(List<Long> counts, long sumMicros) {
  /** The longest time in each bucket. */
  public static final List<Long> BOUNDS_MICROS =
      List.of(
          500L,
          1_000L,
          2_500L,
          5_000L,
          10_000L,
          25_000L,
          50_000L,
          100_000L,
          250_000L,
          500_000L,
          1_000_000L,
          2_500_000L,
          5_000_000L,
          10_000_000L);

  public static final int BUCKETS = BOUNDS_MICROS.size() + 1;
  public static final Latencies NONE = new Latencies(List.of(), 0);

  public Latencies {
    if (counts.size() > BUCKETS) {
      throw new IllegalArgumentException("a histogram has at most " + BUCKETS + " buckets");
    }
    counts = List.copyOf(counts);
  }

  /** The index of the bucket in which an answer is counted. */
  public static int bucketOf(long micros) {
    int bucket = 0;
    while (bucket < BOUNDS_MICROS.size() && micros > BOUNDS_MICROS.get(bucket)) {
      bucket++;
    }
    return bucket;
  }

  public long countIn(int bucket) {
    return bucket < counts.size() ? counts.get(bucket) : 0;
  }

  /** How many answers there were. */
  public long count() {
    return counts.stream().mapToLong(Long::longValue).sum();
  }

  /**
   * Estimates the time within which a share of the answers came, as Prometheus does: answers are
   * taken to be spread evenly in their bucket, and no estimate is above the last bound.
   */
  public long quantileMicros(double quantile) {
    double rank = quantile * count();
    long lower = 0;
    for (int bucket = 0; bucket < BOUNDS_MICROS.size(); bucket++) {
      long upper = BOUNDS_MICROS.get(bucket);
      long answers = countIn(bucket);
      if (answers > 0 && rank <= answers) {
        return lower + Math.round((upper - lower) * rank / answers);
      }
      rank -= answers;
      lower = upper;
    }
    return lower;
  }

  Latencies plus(Latencies other) {
    return combine(other, Long::sum);
  }

  Latencies minus(Latencies earlier) {
    return combine(earlier, (now, then) -> now - then);
  }

  private Latencies combine(Latencies other, LongBinaryOperator operator) {
    return new Latencies(
        IntStream.range(0, Math.max(counts.size(), other.counts.size()))
            .mapToObj(bucket -> operator.applyAsLong(countIn(bucket), other.countIn(bucket)))
            .toList(),
        operator.applyAsLong(sumMicros, other.sumMicros));
  }
}
