package io.weft.scheduler.fair;

import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.Setting;

/** How a queue orders its apps, or the queues below it. */
enum Order {
  /** By memory alone. */
  FAIR,
  /** By the resource of which each holds the largest part. */
  DRF,
  /** By age. Queues have none, so they go as under {@link #FAIR}. */
  FIFO;

  /** Hadoop takes the name of a class too. */
  static Order read(Setting policy) {
    return switch (QueuePaths.lastPart(policy.value())) {
      case "FairSharePolicy" -> FAIR;
      case "DominantResourceFairnessPolicy" -> DRF;
      case "FifoPolicy" -> FIFO;
      default -> valueOf(policy.oneOf("FAIR", "DRF", "FIFO"));
    };
  }

  /**
   * Those below their minimum go first, the furthest below ahead. The others go by use over weight.
   */
  Rank rank(Resources held, Resources minimum, Resources demand, double weight, Resources cluster) {
    double divisor = weight == 0 ? 1 : weight;
    int group = weight == 0 ? 2 : 1;
    if (this != DRF) {
      long due = Math.min(minimum.memoryBytes(), demand.memoryBytes());
      return held.memoryBytes() < due
          ? Rank.of(0, part(held.memoryBytes(), due))
          : Rank.of(group, (double) held.memoryBytes() / divisor);
    }
    double memory = part(held.memoryBytes(), cluster.memoryBytes());
    double cpus = part(held.milliCpus(), cluster.milliCpus());
    String dominant =
        cpus > memory && (minimum.milliCpus() > 0 || minimum.memoryBytes() == 0)
            ? Resources.CPUS
            : Resources.MEMORY;
    if (held.amount(dominant) < minimum.amount(dominant)) {
      String other = dominant.equals(Resources.CPUS) ? Resources.MEMORY : Resources.CPUS;
      return Rank.of(
          0,
          part(held.amount(dominant), minimum.amount(dominant)),
          part(held.amount(other), minimum.amount(other)));
    }
    return Rank.of(group, held.shareOf(cluster) / divisor, Math.min(memory, cpus) / divisor);
  }

  /** Within a priority. */
  Rank rank(AppInfo app, double weight) {
    Resources held = app.allocated();
    Resources cluster = app.queue().cluster();
    double urgency = -(double) app.priority();
    return switch (this) {
      case FIFO -> Rank.of(urgency);
      case FAIR -> Rank.of(urgency, (double) held.memoryBytes() / weight);
      case DRF ->
          Rank.of(
              urgency,
              held.shareOf(cluster) / weight,
              Math.min(
                      part(held.memoryBytes(), cluster.memoryBytes()),
                      part(held.milliCpus(), cluster.milliCpus()))
                  / weight);
    };
  }

  private static double part(long amount, long whole) {
    return amount == 0 ? 0 : (double) amount / (double) whole;
  }
}
