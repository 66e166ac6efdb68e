package io.weft.scheduler.fair;

import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.Setting;

/** How a queue orders its apps, or the queues below it. */
enum OrderingPolicy {
  /** Compares memory only. */
  FAIR,
  /** Dominant resource fairness: compares the largest share that each holds of any resource. */
  DRF,
  /** The oldest app goes first. Queues have no age, so they are ordered as under {@link #FAIR}. */
  FIFO;

  /** Reads a policy's short name, or the name of Hadoop's class for the policy. */
  static OrderingPolicy read(Setting policy) {
    return switch (QueuePaths.lastPart(policy.value())) {
      case "FairSharePolicy" -> FAIR;
      case "DominantResourceFairnessPolicy" -> DRF;
      case "FifoPolicy" -> FIFO;
      default -> valueOf(policy.oneOf("FAIR", "DRF", "FIFO"));
    };
  }

  /**
   * Ranks a queue. Queues below their minimum share go first, starting with the one that is
   * furthest below. The others follow in the order of usage divided by weight, and those of weight
   * 0 go last.
   */
  Rank rank(
      Resources usage, Resources minShare, Resources demand, double weight, Resources cluster) {
    double divisor = weight == 0 ? 1 : weight;
    int tier = weight == 0 ? 2 : 1;
    if (this != DRF) {
      long neededMinShare = Math.min(minShare.memoryBytes(), demand.memoryBytes());
      return usage.memoryBytes() < neededMinShare
          ? Rank.of(0, ratio(usage.memoryBytes(), neededMinShare))
          : Rank.of(tier, (double) usage.memoryBytes() / divisor);
    }
    double memory = ratio(usage.memoryBytes(), cluster.memoryBytes());
    double cpus = ratio(usage.milliCpus(), cluster.milliCpus());
    String dominant =
        cpus > memory && (minShare.milliCpus() > 0 || minShare.memoryBytes() == 0)
            ? Resources.CPUS
            : Resources.MEMORY;
    if (usage.amount(dominant) < minShare.amount(dominant)) {
      String other = dominant.equals(Resources.CPUS) ? Resources.MEMORY : Resources.CPUS;
      return Rank.of(
          0,
          ratio(usage.amount(dominant), minShare.amount(dominant)),
          ratio(usage.amount(other), minShare.amount(other)));
    }
    return Rank.of(tier, usage.shareOf(cluster) / divisor, Math.min(memory, cpus) / divisor);
  }

  /**
   * Ranks an app. The higher priority goes first, and this policy decides among apps of equal
   * priority.
   */
  Rank rank(AppInfo app, double weight) {
    Resources usage = app.allocated();
    Resources cluster = app.queue().cluster();
    double priorityKey = -(double) app.priority();
    return switch (this) {
      case FIFO -> Rank.of(priorityKey);
      case FAIR -> Rank.of(priorityKey, (double) usage.memoryBytes() / weight);
      case DRF ->
          Rank.of(
              priorityKey,
              usage.shareOf(cluster) / weight,
              Math.min(
                      ratio(usage.memoryBytes(), cluster.memoryBytes()),
                      ratio(usage.milliCpus(), cluster.milliCpus()))
                  / weight);
    };
  }

  private static double ratio(long amount, long whole) {
    return amount == 0 ? 0 : (double) amount / (double) whole;
  }
}
