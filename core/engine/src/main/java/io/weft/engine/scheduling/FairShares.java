package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Computes each queue's fair share: what it would hold if the cluster were shared out afresh.
 *
 * <p>A parent's share is divided among its children by weight, one resource at a time. A child gets
 * at least its guarantee, and never more than its demand or its maximum. For example, 10 GiB and
 * weights of 1, 1 and 2 give 1, 3 and 6 GiB if the first queue needs only 1 GiB.
 */
final class FairShares {
  private static final int BISECTION_STEPS = 80;

  private final Map<SchedulerQueue, Resources> demands = new HashMap<>();
  private final Map<SchedulerQueue, Resources> shares = new HashMap<>();
  private final GuardedPolicy policy;

  FairShares(SchedulerQueue root, GuardedPolicy policy) {
    this.policy = policy;
    divide(root, demand(root).min(root.cluster));
  }

  Resources of(SchedulerQueue queue) {
    return shares.getOrDefault(queue, Resources.NONE);
  }

  /** The part of an amount that counts against a queue's share. Cpus may be left out. */
  Resources counted(SchedulerQueue queue, Resources amount) {
    return policy.counted(queue.rules.sharesCpus() ? amount : amount.withoutCpus());
  }

  boolean isWithinShare(SchedulerQueue queue, Resources amount) {
    return counted(queue, amount).fitsIn(of(queue));
  }

  private Resources demand(SchedulerQueue queue) {
    Resources demand = queue.allocated().plus(queue.waiting());
    for (SchedulerQueue child : queue.children()) {
      demand = demand.minus(child.allocated()).minus(child.waiting()).plus(demand(child));
    }
    Resources capped = queue.rules.maximum().map(demand::min).orElse(demand);
    demands.put(queue, capped);
    return capped;
  }

  private void divide(SchedulerQueue queue, Resources share) {
    shares.put(queue, share);
    List<SchedulerQueue> children =
        queue.children().stream()
            .filter(child -> !Resources.NONE.equals(demands.get(child)))
            .toList();
    List<Map<String, Long>> parts =
        children.stream().<Map<String, Long>>map(child -> new TreeMap<>()).toList();
    share
        .amounts()
        .forEach(
            (resource, total) -> {
              double[] amounts = divide(children, resource, (double) total);
              for (int index = 0; index < amounts.length; index++) {
                parts.get(index).put(resource, Math.round(amounts[index]));
              }
            });
    for (int index = 0; index < children.size(); index++) {
      divide(children.get(index), Resources.ofAmounts(parts.get(index)));
    }
  }

  private double[] divide(List<SchedulerQueue> queues, String resource, double total) {
    double[] most =
        queues.stream()
            .mapToDouble(queue -> (double) requireNonNull(demands.get(queue)).amount(resource))
            .toArray();
    double[] least = new double[most.length];
    Arrays.setAll(
        least,
        index ->
            Math.min(most[index], (double) queues.get(index).rules.guarantee().amount(resource)));
    double guaranteed = Arrays.stream(least).sum();
    if (guaranteed >= total) {
      return Arrays.stream(least).map(amount -> amount * total / guaranteed).toArray();
    }
    double[] weights = queues.stream().mapToDouble(queue -> queue.rules.weight()).toArray();
    // Queues of weight 0 share what the other queues leave.
    double[] first = fill(least, most, weights, total);
    return fill(
        first, most, Arrays.stream(weights).map(weight -> weight == 0 ? 1 : 0).toArray(), total);
  }

  /**
   * Finds, by bisection, the amount per unit of weight at which the queues together use the total.
   * Each queue stays between its {@code least} and its {@code most}.
   */
  private static double[] fill(double[] least, double[] most, double[] weights, double total) {
    double[] amounts = least.clone();
    double low = 0;
    double high =
        total
            / Arrays.stream(weights)
                .filter(weight -> weight > 0)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    for (int step = 0; step < BISECTION_STEPS && high > 0; step++) {
      double level = (low + high) / 2;
      double sum = 0;
      for (int index = 0; index < amounts.length; index++) {
        amounts[index] = Math.max(least[index], Math.min(most[index], level * weights[index]));
        sum += amounts[index];
      }
      low = sum < total ? level : low;
      high = sum < total ? high : level;
    }
    return amounts;
  }
}
