package io.weft.api.scheduler;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import java.util.Map;
import java.util.Optional;

/**
 * The smallest and the largest container, and the increment to which sizes are rounded up. These
 * are YARN's minimum, maximum and increment allocation. They apply to memory and cpus only. A
 * policy answers {@link SchedulingPolicy#round} with {@link #normalize}.
 */
public final class AllocationLimits {
  private static final String PREFIX = "yarn.scheduler.";
  private static final long UNBOUNDED = Long.MAX_VALUE / 4;

  /** No minimum, no rounding, and a maximum that no container reaches. */
  public static final AllocationLimits NONE =
      new AllocationLimits(
          Resources.NONE,
          new Resources(1, 1, Map.of()),
          new Resources(UNBOUNDED, UNBOUNDED, Map.of()));

  private final Resources minimum;
  private final Resources increment;
  private final Resources maximum;

  private AllocationLimits(Resources minimum, Resources increment, Resources maximum) {
    this.minimum = minimum;
    this.increment = increment;
    this.maximum = maximum;
  }

  /**
   * Reads {@code yarn.scheduler.minimum-allocation-mb} and {@code -vcores}, and the same two for
   * the maximum, with Hadoop's defaults. The increment equals the minimum, which must therefore be
   * above 0.
   *
   * @throws Refusal if a value is out of range, or the minimum is above the maximum
   */
  public static AllocationLimits ofHadoop(HadoopProperties site) {
    return read(site, 1);
  }

  /**
   * Like {@link #ofHadoop}, but also reads an increment, so the minimum may be 0. The increment is
   * {@code yarn.resource-types.NAME.increment-allocation}, or else the older {@code
   * yarn.scheduler.increment-allocation-mb} and {@code -vcores}.
   */
  public static AllocationLimits ofHadoopWithIncrement(HadoopProperties site) {
    AllocationLimits limits = read(site, 0);
    Resources older = readSize(site, "increment", 1, 1024, 1);
    long memory =
        site.find("yarn.resource-types.memory-mb.increment-allocation")
            .map(
                each ->
                    each.as(text -> ResourceAmount.ofHadoop("memory=" + text))
                        .asGuarantee(Resources.NONE)
                        .memoryBytes())
            .orElse(older.memoryBytes());
    int cpus =
        site.integer("yarn.resource-types.vcores.increment-allocation", 1, (int) older.cpus());
    return new AllocationLimits(
        limits.minimum, Resources.of(Math.max(1, memory), cpus), limits.maximum);
  }

  public Resources minimum() {
    return minimum;
  }

  public Resources maximum() {
    return maximum;
  }

  /**
   * Raises a size to the minimum and rounds it up to a multiple of the increment, but not beyond
   * the maximum. With an increment of 1 GiB, 1.5 GiB becomes 2 GiB.
   *
   * @param queue the path of the container's queue, for the message
   * @param queueMaximum the queue's own maximum allocation, or {@link ResourceAmount#UNSET}
   * @throws Refusal if the size is above this maximum or the queue's
   */
  public Resources normalize(Resources size, String queue, ResourceAmount queueMaximum) {
    Resources limit = maximum.min(queueMaximum.asLimit(maximum));
    if (size.memoryBytes() > limit.memoryBytes() || size.milliCpus() > limit.milliCpus()) {
      throw Refusal.invalid(
          "it needs " + size + ", and a container in the queue " + queue + " has at most " + limit);
    }
    Resources raised = size.max(minimum);
    return new Resources(
        Math.min(limit.memoryBytes(), roundUp(raised.memoryBytes(), increment.memoryBytes())),
        Math.min(limit.milliCpus(), roundUp(raised.milliCpus(), increment.milliCpus())),
        size.counts());
  }

  private static long roundUp(long amount, long increment) {
    return (amount + increment - 1) / increment * increment;
  }

  private static AllocationLimits read(HadoopProperties site, int lowestMinimum) {
    Resources minimum = readSize(site, "minimum", lowestMinimum, 1024, 1);
    Resources maximum = readSize(site, "maximum", 1, 8192, 4);
    if (!minimum.fitsIn(maximum)) {
      throw site.namesUnder(PREFIX).stream()
          .filter(name -> name.contains("imum-allocation-"))
          .map(site::find)
          .flatMap(Optional::stream)
          .findFirst()
          .orElseThrow()
          .refusal("the minimum allocation, " + minimum + ", is above the maximum, " + maximum);
    }
    return new AllocationLimits(minimum, minimum, maximum);
  }

  private static Resources readSize(
      HadoopProperties site, String kind, int lowest, int defaultMebibytes, int defaultCpus) {
    return Resources.of(
        site.integer(PREFIX + kind + "-allocation-mb", lowest, defaultMebibytes) * Sizes.MIB,
        site.integer(PREFIX + kind + "-allocation-vcores", lowest, defaultCpus));
  }
}
