package io.weft.it.support;

import java.util.Arrays;

/** What the benchmarks measure with. */
public final class Timing {
  private Timing() {}

  public static double millis(Runnable action) {
    long start = System.nanoTime();
    action.run();
    return (System.nanoTime() - start) / 1e6;
  }

  public static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
