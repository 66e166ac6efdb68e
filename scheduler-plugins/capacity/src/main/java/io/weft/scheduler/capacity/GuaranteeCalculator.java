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
final class GuaranteeCalculator {
  private static final double EPSILON = 1e-6;

  /**
   * The sums of the capacities of a queue's children, computed for one value of the queue's
   * guarantee.
   */
  private record ChildCapacities(
      Resources parentGuarantee, Resources sizes, double percentages, double weights) {}

  /**
   * Every child needs its parent's sums, so without a cache the work would be quadratic. A parent
   * that creates queues is not cached, because its children change.
   */
  private final Map<String, ChildCapacities> cacheByParent = new HashMap<>();

  private final QueueHierarchy hierarchy;

  GuaranteeCalculator(QueueHierarchy hierarchy) {
    this.hierarchy = hierarchy;
  }

  Resources of(QueueInfo queue) {
    QueueInfo parent = queue.parent().orElse(null);
    if (parent == null) {
      return queue.cluster();
    }
    ChildCapacities children = childCapacities(parent);
    Resources parentGuarantee = children.parentGuarantee();
    Resources sizes = children.sizes();
    if (!(hierarchy.config(queue).capacity instanceof Capacity.Absolute size)) {
      return parentGuarantee
          .minus(sizes)
          .max(Resources.NONE)
          .times(fractionOfRemainder(queue, parent));
    }
    // If the absolute capacities add up to more than the parent has, all shrink in proportion.
    Map<String, Long> amounts = new TreeMap<>(size.size(parentGuarantee).amounts());
    amounts.replaceAll(
        (name, amount) ->
            Math.round(
                (double) amount
                    * Math.min(
                        1, (double) parentGuarantee.amount(name) / (double) sizes.amount(name))));
    return Resources.ofAmounts(amounts);
  }

  /**
   * The queue's guarantee as a fraction of the cluster. This is known even before any node has
   * joined.
   */
  double fraction(QueueInfo queue) {
    QueueInfo parent = queue.parent().orElse(null);
    if (parent == null) {
      return 1;
    }
    if (hierarchy.config(queue).capacity instanceof Capacity.Absolute) {
      return queue.cluster().equals(Resources.NONE)
          ? 1
          : Math.min(1, queue.rules().guarantee().shareOf(queue.cluster()));
    }
    return fraction(parent) * fractionOfRemainder(queue, parent);
  }

  private double fractionOfRemainder(QueueInfo queue, QueueInfo parent) {
    Capacity own = hierarchy.config(queue).capacity;
    if (own instanceof Capacity.Percentage) {
      return hierarchy.declared.containsKey(queue.path()) || hasCapacityLeftFor(queue, parent)
          ? own.fraction()
          : 0;
    }
    ChildCapacities children = childCapacities(parent);
    return children.weights() == 0
        ? 0
        : Math.max(0, 1 - children.percentages()) * own.weight() / children.weights();
  }

  /**
   * An auto-created queue gets its percentage only if that fits into what its older siblings have
   * left.
   */
  private boolean hasCapacityLeftFor(QueueInfo queue, QueueInfo parent) {
    double percentages = 0;
    for (QueueInfo sibling : parent.children()) {
      percentages += hierarchy.config(sibling).capacity.fraction();
      if (sibling.equals(queue)) {
        break;
      }
    }
    return percentages <= 1 + EPSILON;
  }

  private ChildCapacities childCapacities(QueueInfo parent) {
    Resources parentGuarantee = parent.rules().guarantee();
    ChildCapacities cached = cacheByParent.get(parent.path());
    if (cached != null && cached.parentGuarantee().equals(parentGuarantee)) {
      return cached;
    }
    Resources sizes = Resources.NONE;
    double percentages = 0;
    double weights = 0;
    for (QueueInfo child : parent.children()) {
      Capacity capacity = hierarchy.config(child).capacity;
      sizes = sizes.plus(capacity.size(parentGuarantee));
      percentages += capacity.fraction();
      weights += capacity.weight();
    }
    ChildCapacities children = new ChildCapacities(parentGuarantee, sizes, percentages, weights);
    CapacityQueueConfig config = hierarchy.declared.get(parent.path());
    if (config != null && config.templates == null) {
      cacheByParent.put(parent.path(), children);
    }
    return children;
  }
}
