package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Works out what each queue is guaranteed, from its parent's guarantee and its siblings'
 * capacities.
 */
final class Guarantees {
  private static final double ROUNDING = 1e-6;

  /** What a queue's children claim together, while its guarantee is {@code whole}. */
  private record Claims(Resources whole, Resources sizes, double percentages, double weights) {}

  /** Of parents that create no queues. Each child asks, so adding up anew would be quadratic. */
  private final Map<String, Claims> lastClaims = new HashMap<>();

  private final Layout layout;

  Guarantees(Layout layout) {
    this.layout = layout;
  }

  Resources of(QueueInfo queue) {
    QueueInfo parent = queue.parent().orElse(null);
    if (parent == null) {
      return queue.cluster();
    }
    Claims claims = claimsOn(parent);
    Resources whole = claims.whole();
    Resources sizes = claims.sizes();
    if (!(layout.plan(queue).capacity instanceof Capacity.Size size)) {
      return whole.minus(sizes).max(Resources.NONE).times(partOfTheRest(queue, parent));
    }
    // Sizes that add up to more than there is shrink alike.
    Map<String, Long> amounts = new TreeMap<>(size.size(whole).amounts());
    amounts.replaceAll(
        (name, amount) ->
            Math.round(
                (double) amount
                    * Math.min(1, (double) whole.amount(name) / (double) sizes.amount(name))));
    return Resources.ofAmounts(amounts);
  }

  /** The same as a part of the cluster, which is known before any node has joined. */
  double fraction(QueueInfo queue) {
    QueueInfo parent = queue.parent().orElse(null);
    if (parent == null) {
      return 1;
    }
    if (layout.plan(queue).capacity instanceof Capacity.Size) {
      return queue.cluster().equals(Resources.NONE)
          ? 1
          : Math.min(1, queue.rules().guarantee().shareOf(queue.cluster()));
    }
    return fraction(parent) * partOfTheRest(queue, parent);
  }

  private double partOfTheRest(QueueInfo queue, QueueInfo parent) {
    Capacity own = layout.plan(queue).capacity;
    if (own instanceof Capacity.Percent) {
      return layout.declared.containsKey(queue.path()) || isAnyLeftFor(queue, parent)
          ? own.fraction()
          : 0;
    }
    Claims claims = claimsOn(parent);
    return claims.weights() == 0
        ? 0
        : Math.max(0, 1 - claims.percentages()) * own.weight() / claims.weights();
  }

  /** Queues that are created with a percentage get it for as long as there is any left. */
  private boolean isAnyLeftFor(QueueInfo queue, QueueInfo parent) {
    double percentages = 0;
    for (QueueInfo sibling : parent.children()) {
      percentages += layout.plan(sibling).capacity.fraction();
      if (sibling.equals(queue)) {
        break;
      }
    }
    return percentages <= 1 + ROUNDING;
  }

  private Claims claimsOn(QueueInfo parent) {
    Resources whole = parent.rules().guarantee();
    Claims known = lastClaims.get(parent.path());
    if (known != null && known.whole().equals(whole)) {
      return known;
    }
    Resources sizes = Resources.NONE;
    double percentages = 0;
    double weights = 0;
    for (QueueInfo child : parent.children()) {
      Capacity its = layout.plan(child).capacity;
      sizes = sizes.plus(its.size(whole));
      percentages += its.fraction();
      weights += its.weight();
    }
    Claims claims = new Claims(whole, sizes, percentages, weights);
    Plan plan = layout.declared.get(parent.path());
    if (plan != null && plan.templates == null) {
      lastClaims.put(parent.path(), claims);
    }
    return claims;
  }
}
