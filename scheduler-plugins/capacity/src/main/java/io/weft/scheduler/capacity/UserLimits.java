package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.AllocationLimits;
import io.weft.api.scheduler.QueueInfo;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/**
 * How much of a queue one user may hold: an even part among those who wait, within the queue's two
 * bounds.
 */
final class UserLimits {
  private UserLimits() {}

  /** In Hadoop's terms, with its rounding to whole minimum allocations. */
  static Optional<Resources> of(
      QueueInfo queue,
      String user,
      Resources promised,
      Plan plan,
      AllocationLimits allocationLimits,
      boolean countsCpus) {
    Resources cluster = queue.cluster();
    Resources guarantee = queue.rules().guarantee();
    boolean unbounded = plan.userLimitFactor < 0 || guarantee.equals(Resources.NONE);
    if (cluster.equals(Resources.NONE)
        || (unbounded && plan.userMinimum >= 1 && plan.userWeights.isEmpty())) {
      return Optional.empty();
    }
    // All in bytes: cpus count as the memory that is the same part of the cluster.
    double bytesPerMilliCpu =
        countsCpus && cluster.milliCpus() > 0
            ? (double) cluster.memoryBytes() / (double) cluster.milliCpus()
            : 0;
    ToDoubleFunction<Resources> measure =
        amount ->
            Math.max((double) amount.memoryBytes(), (double) amount.milliCpus() * bytesPerMilliCpu);
    double step = Math.max(1, measure.applyAsDouble(allocationLimits.minimum()));
    double capacity = Math.max(measure.applyAsDouble(guarantee), step);
    double used = measure.applyAsDouble(queue.allocated().plus(promised));
    double limit = plan.userMinimum * (used < capacity ? capacity : used + step);
    if (plan.userMinimum < 1) {
      limit = Math.max(limit, evenPart(queue, promised, plan, measure, step));
    }
    limit =
        Math.min(
            limit,
            unbounded
                ? measure.applyAsDouble(queue.rules().maximum().orElse(cluster))
                : capacity * plan.userLimitFactor);
    // Hadoop counts in whole MiB, so what is less than one above a step is not above it.
    double steps =
        Math.floor(
            Math.ceil((limit - Math.min(step, Sizes.MIB) + 1) / step)
                    * plan.userWeights.getOrDefault(user, 1.0)
                + 1e-6);
    return Optional.of(
        new Resources(
            Math.round(steps * step),
            bytesPerMilliCpu == 0 ? 0 : Math.round(steps * step / bytesPerMilliCpu),
            cluster.counts()));
  }

  private static double evenPart(
      QueueInfo queue,
      Resources promised,
      Plan plan,
      ToDoubleFunction<Resources> measure,
      double step) {
    Resources held = promised;
    double weights = 0;
    for (QueueInfo.User each : queue.users()) {
      if (each.isWaiting()) {
        held = held.plus(each.allocated());
        weights += plan.userWeights.getOrDefault(each.name(), 1.0);
      }
    }
    return (measure.applyAsDouble(held) + step) / (weights == 0 ? 1 : weights);
  }
}
