package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Resources;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What each queue would hold if the cluster were shared out anew: resource by resource and level by
 * level, in proportion to the weights, between its guarantee and the lesser of its demand and its
 * maximum.
 */
final class FairShares {
  private static final int HALVINGS = 80;

  private final Map<SchedulerQueue, Resources> demands = new HashMap<>();
  private final Map<SchedulerQueue, Resources> shares = new HashMap<>();

  FairShares(SchedulerQueue root) {
    divide(root, demand(root).min(root.cluster));
  }

  Resources of(SchedulerQueue queue) {
    return shares.getOrDefault(queue, Resources.NONE);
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
    // Those of weight 0 share what the others leave.
    double[] first = fill(least, most, weights, total);
    return fill(
        first, most, Arrays.stream(weights).map(weight -> weight == 0 ? 1 : 0).toArray(), total);
  }

  /** Raises a level per unit of weight until the total is used. */
  private static double[] fill(double[] least, double[] most, double[] weights, double total) {
    double[] amounts = least.clone();
    double low = 0;
    double high =
        total
            / Arrays.stream(weights)
                .filter(weight -> weight > 0)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    for (int halving = 0; halving < HALVINGS && high > 0; halving++) {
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
