package io.weft.api.scheduler.internal;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.AppInfo;
import java.util.Map;
import java.util.Optional;

/** How Hadoop rounds and bounds a container's memory and cpus. */
public record Sizing(Resources minimum, Resources step, Resources largest) {
  private static final String PREFIX = "yarn.scheduler.";
  private static final long UNBOUNDED = Long.MAX_VALUE / 4;

  /** Every size stays as it is. */
  public static final Sizing EXACT =
      new Sizing(
          Resources.NONE,
          new Resources(1, 1, Map.of()),
          new Resources(UNBOUNDED, UNBOUNDED, Map.of()));

  /** The step is the minimum, as the capacity scheduler has it. */
  public static Sizing of(HadoopProperties site, int leastMinimum) {
    Resources minimum = read(site, "minimum", leastMinimum, 1024, 1);
    Resources largest = read(site, "maximum", 1, 8192, 4);
    if (!minimum.fitsIn(largest)) {
      throw site.namesUnder(PREFIX).stream()
          .filter(name -> name.contains("imum-allocation-"))
          .map(site::find)
          .flatMap(Optional::stream)
          .findFirst()
          .orElseThrow()
          .refusal("the minimum allocation, " + minimum + ", is above the maximum, " + largest);
    }
    return new Sizing(minimum, minimum, largest);
  }

  /** With a step of its own, as the fair scheduler has it. */
  public Sizing withIncrements(HadoopProperties site) {
    Resources older = read(site, "increment", 1, 1024, 1);
    long memory =
        site.find("yarn.resource-types.memory-mb.increment-allocation")
            .map(
                each ->
                    each.as(text -> Amount.ofHadoop("memory=" + text))
                        .atLeast(Resources.NONE)
                        .memoryBytes())
            .orElse(older.memoryBytes());
    int cpus =
        site.integer("yarn.resource-types.vcores.increment-allocation", 1, (int) older.cpus());
    return new Sizing(minimum, Resources.of(Math.max(1, memory), cpus), largest);
  }

  /** Rounds a size up, within this sizing's largest and a queue's own. */
  public Resources round(Resources size, String queue, Amount largestInQueue) {
    Resources limit = largest.min(largestInQueue.atMost(largest));
    if (size.memoryBytes() > limit.memoryBytes() || size.milliCpus() > limit.milliCpus()) {
      throw Refusal.invalid(
          "it needs " + size + ", and a container in the queue " + queue + " has at most " + limit);
    }
    Resources raised = size.max(minimum);
    return new Resources(
        Math.min(limit.memoryBytes(), roundUp(raised.memoryBytes(), step.memoryBytes())),
        Math.min(limit.milliCpus(), roundUp(raised.milliCpus(), step.milliCpus())),
        size.counts());
  }

  /** An app's weight where that grows with its demand. */
  public static double weightBySize(AppInfo app) {
    return Math.log(2 + (double) app.allocated().plus(app.waiting()).memoryBytes() / Sizes.MIB);
  }

  private static long roundUp(long amount, long step) {
    return (amount + step - 1) / step * step;
  }

  private static Resources read(
      HadoopProperties site, String kind, int least, int mebibytes, int cpus) {
    return Resources.of(
        site.integer(PREFIX + kind + "-allocation-mb", least, mebibytes) * Sizes.MIB,
        site.integer(PREFIX + kind + "-allocation-vcores", least, cpus));
  }
}
