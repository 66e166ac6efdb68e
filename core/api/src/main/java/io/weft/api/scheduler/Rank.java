package io.weft.api.scheduler;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * The sort key of an app or a queue. Ranks are compared number by number, and a missing number
 * counts as 0. The lower rank is served first, and a tie goes to the older app or queue.
 */
public final class Rank implements Comparable<Rank> {
  private static final double[] NO_MORE = {};

  // The first three keys are fields because ranks are compared about twenty times for each grant.
  // Keeping them in an array would double the cache misses.
  private final double first;
  private final double second;
  private final double third;
  private final double[] more;

  private Rank(double[] keys) {
    first = key(keys, 0);
    second = key(keys, 1);
    third = key(keys, 2);
    more = keys.length > 3 ? Arrays.copyOfRange(keys, 3, keys.length) : NO_MORE;
  }

  public static Rank of(double... keys) {
    return new Rank(keys);
  }

  @Override
  public int compareTo(Rank other) {
    int order = Double.compare(first, other.first);
    order = order != 0 ? order : Double.compare(second, other.second);
    order = order != 0 ? order : Double.compare(third, other.third);
    for (int index = 0; order == 0 && index < Math.max(more.length, other.more.length); index++) {
      order = Double.compare(key(more, index), key(other.more, index));
    }
    return order;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Rank rank && compareTo(rank) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(first, second, third);
  }

  @Override
  public String toString() {
    return DoubleStream.concat(DoubleStream.of(first, second, third), DoubleStream.of(more))
        .boxed()
        .toList()
        .toString();
  }

  /** Adding 0.0 turns -0.0 into 0.0, which {@link Double#compare} would otherwise tell apart. */
  private static double key(double[] keys, int index) {
    return index < keys.length ? keys[index] + 0.0 : 0;
  }
}
