package io.weft.it.support;

import java.util.Arrays;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/** What the benchmarks measure with. */
public final class Timing {
  private Timing() {}

  public static double millis(Runnable action) {
    long start = System.nanoTime();
    action.run();
    return (System.nanoTime() - start) / 1e6;
  }

  /** All that a process has used so far. */
  public static double cpuMillis(ProcessHandle process) {
    return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e6;
  }

  /** Takes a sample so many times, after others that only warm up. */
  public static double[] rounds(int warmUp, int count, DoubleSupplier sample) {
    IntStream.range(0, warmUp).forEach(round -> sample.getAsDouble());
    return IntStream.range(0, count).mapToDouble(round -> sample.getAsDouble()).toArray();
  }

  public static double median(double[] values) {
    return percentile(values, 50);
  }

  public static double percentile(double[] values, int percent) {
    return Arrays.stream(values)
        .sorted()
        .toArray()[Math.min(values.length - 1, values.length * percent / 100)];
  }
}
