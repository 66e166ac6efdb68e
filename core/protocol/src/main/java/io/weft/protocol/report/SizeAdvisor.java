package io.weft.protocol.report;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.TaskSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares what a group's tasks used with what they asked for, and suggests a size. */
final class SizeAdvisor {
  /** A shorter run has few samples, and is mostly its own start. */
  private static final long MIN_EVIDENCE_MILLIS = 5000;

  private static final long MIN_CPU_MEAN_MILLIS = 1000;

  /** A size is too large if the tasks use less than one part in this many. */
  private static final int OVERSIZE = 4;

  /** The room that a suggestion leaves above what was used. */
  private static final double HEADROOM = 1.5;

  private final TaskSpec group;
  private final List<Container> ended;

  private SizeAdvisor(TaskSpec group, List<Container> ended) {
    this.group = group;
    this.ended = ended;
  }

  /** Returns null if none of the group's attempts was measured. */
  static @Nullable SizingReport of(TaskSpec group, List<Container> attempts) {
    List<Container> measured =
        attempts.stream().filter(each -> each.exit() != null && peakOf(each) > 0).toList();
    return measured.isEmpty() ? null : new SizeAdvisor(group, measured).report();
  }

  private SizingReport report() {
    Resources given = ended.get(0).resources();
    long peak = ended.stream().mapToLong(SizeAdvisor::peakOf).max().orElseThrow();
    return new SizingReport(
        given.memoryBytes(),
        peak,
        given.milliCpus() / 1000.0,
        busiestOfAtLeast(MIN_CPU_MEAN_MILLIS).orElse(null),
        memory(given.memoryBytes(), peak),
        busiestOfAtLeast(MIN_EVIDENCE_MILLIS)
            .flatMap(used -> cpus(given.milliCpus() / 1000.0, used))
            .orElse(null));
  }

  /** The advice follows what was asked for, since the queue may have rounded that up. */
  private @Nullable Long memory(long given, long peak) {
    if (ended.stream().anyMatch(each -> exitOf(each).cause() == ExitCause.OUT_OF_MEMORY)) {
      return 2 * given;
    }
    long enough =
        Math.max(TaskSpec.DEFAULT_SIZE.memoryBytes(), nextPowerOfTwo((long) (HEADROOM * peak)));
    long asked = group.resources().memoryBytes();
    return showsAllItNeeds() && OVERSIZE * peak < asked && 2 * enough <= asked ? enough : null;
  }

  private Optional<Double> cpus(double given, double used) {
    if (used >= HEADROOM * given && used >= given + 0.5) {
      return Optional.of((double) Math.round(used));
    }
    double asked = group.resources().milliCpus() / 1000.0;
    double enough = Math.max(1, Math.ceil(HEADROOM * used));
    return showsAllItNeeds() && OVERSIZE * used < asked && 2 * enough <= asked
        ? Optional.of(enough)
        : Optional.empty();
  }

  /** A task that failed or was short may not have come to its peak, so most must be neither. */
  private boolean showsAllItNeeds() {
    long whole =
        ended.stream()
            .filter(each -> exitOf(each).succeeded() && millisOf(each) >= MIN_EVIDENCE_MILLIS)
            .count();
    return 2 * whole > group.count();
  }

  /** The highest mean of cpus among the attempts that ran so long, to two decimals. */
  private Optional<Double> busiestOfAtLeast(long millis) {
    return ended.stream()
        .filter(each -> millisOf(each) >= millis)
        .map(each -> Math.round(100.0 * exitOf(each).usage().cpuMillis() / millisOf(each)) / 100.0)
        .max(Comparator.naturalOrder());
  }

  private static long nextPowerOfTwo(long bytes) {
    return Long.highestOneBit(2 * bytes - 1);
  }

  private static long millisOf(Container attempt) {
    return exitOf(attempt).usage().runMillis();
  }

  private static long peakOf(Container attempt) {
    return exitOf(attempt).usage().peakMemoryBytes();
  }

  private static Exit exitOf(Container attempt) {
    return requireNonNull(attempt.exit());
  }
}
