package io.weft.scheduler.capacity;

import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import java.util.Map;
import java.util.TreeMap;

/**
 * Works out what each queue is guaranteed, from its parent's guarantee and its siblings'
 * capacities.
 */
final class Guarantees {
  private static final double ROUNDING = 1e-6;

  private final Layout layout;

  Guarantees(Layout layout) {
    this.layout = layout;
  }

  Resources of(QueueInfo queue) {
    QueueInfo parent = queue.parent().orElse(null);
    if (parent == null) {
      return queue.cluster();
    }
    Resources whole = parent.rules().guarantee();
    Resources sizes =
        parent.children().stream()
            .map(sibling -> layout.plan(sibling).capacity.size(whole))
            .reduce(Resources.NONE, Resources::plus);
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
    double percentages = 0;
    double weights = 0;
    for (QueueInfo sibling : parent.children()) {
      Capacity its = layout.plan(sibling).capacity;
      percentages += its.fraction();
      weights += its.weight();
      if (sibling.equals(queue) && own instanceof Capacity.Percent) {
        // Queues that are created with a percentage get it for as long as there is any left.
        return layout.declared.containsKey(queue.path()) || percentages <= 1 + ROUNDING
            ? own.fraction()
            : 0;
      }
    }
    return weights == 0 ? 0 : Math.max(0, 1 - percentages) * own.weight() / weights;
  }
}
