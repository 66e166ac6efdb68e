package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.QueueInfo;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/**
 * Works out how much of a queue one user may hold. The users who are waiting share the queue
 * evenly, but each may hold at least the minimum user limit and at most what the user limit factor
 * allows.
 */
final class UserLimitCalculator {
  private UserLimitCalculator() {}

  /** Follows Hadoop's formula, which rounds to a multiple of the minimum allocation. */
  static Optional<Resources> of(
      QueueInfo queue,
      String user,
      Resources promised,
      CapacityQueueConfig config,
      AllocationLimits allocationLimits,
      boolean countsCpus) {
    Resources cluster = queue.cluster();
    Resources guarantee = queue.rules().guarantee();
    boolean unbounded = config.userLimitFactor < 0 || guarantee.equals(Resources.NONE);
    if (cluster.equals(Resources.NONE)
        || (unbounded && config.minimumUserLimit >= 1 && config.userWeights.isEmpty())) {
      return Optional.empty();
    }
    // Everything is measured in bytes: 10% of the cluster's cpus count as 10% of its memory.
    double bytesPerMilliCpu =
        countsCpus && cluster.milliCpus() > 0
            ? (double) cluster.memoryBytes() / (double) cluster.milliCpus()
            : 0;
    ToDoubleFunction<Resources> asBytes =
        amount ->
            Math.max((double) amount.memoryBytes(), (double) amount.milliCpus() * bytesPerMilliCpu);
    double step = Math.max(1, asBytes.applyAsDouble(allocationLimits.minimum()));
    double capacity = Math.max(asBytes.applyAsDouble(guarantee), step);
    double used = asBytes.applyAsDouble(queue.allocated().plus(promised));
    double limit = config.minimumUserLimit * (used < capacity ? capacity : used + step);
    if (config.minimumUserLimit < 1) {
      limit = Math.max(limit, sharePerActiveUser(queue, promised, config, asBytes, step));
    }
    limit =
        Math.min(
            limit,
            unbounded
                ? asBytes.applyAsDouble(queue.rules().maximum().orElse(cluster))
                : capacity * config.userLimitFactor);
    // Hadoop counts in whole MiB, so a limit less than 1 MiB above a step is not rounded up.
    double steps =
        Math.floor(
            Math.ceil((limit - Math.min(step, Sizes.MIB) + 1) / step)
                    * config.userWeights.getOrDefault(user, 1.0)
                + 1e-6);
    return Optional.of(
        new Resources(
            Math.round(steps * step),
            bytesPerMilliCpu == 0 ? 0 : Math.round(steps * step / bytesPerMilliCpu),
            cluster.counts()));
  }

  private static double sharePerActiveUser(
      QueueInfo queue,
      Resources promised,
      CapacityQueueConfig config,
      ToDoubleFunction<Resources> asBytes,
      double step) {
    Resources held = promised;
    double weights = 0;
    for (QueueInfo.User each : queue.users()) {
      if (each.isWaiting()) {
        held = held.plus(each.allocated());
        weights += config.userWeights.getOrDefault(each.name(), 1.0);
      }
    }
    return (asBytes.applyAsDouble(held) + step) / (weights == 0 ? 1 : weights);
  }
}
