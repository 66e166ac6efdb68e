package io.weft.api.scheduler;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A place in line. Ranks compare key by key, the lower goes first, and a tie goes to the older app.
 */
public final class Rank implements Comparable<Rank> {
  private final double[] keys;

  private Rank(double[] keys) {
    this.keys = keys;
  }

  public static Rank of(double... keys) {
    return new Rank(keys.clone());
  }

  @Override
  public int compareTo(Rank other) {
    return Arrays.compare(keys, other.keys);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Rank rank && Arrays.equals(keys, rank.keys);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(keys);
  }

  @Override
  public String toString() {
    return Arrays.toString(keys);
  }
}
