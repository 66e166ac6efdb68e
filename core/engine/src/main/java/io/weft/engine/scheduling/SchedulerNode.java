package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.engine.state.Node;
import org.jspecify.annotations.Nullable;

/** A node as placement sees it. Only {@link SchedulerNodes} changes its order. */
final class SchedulerNode extends MaskTree.Item<SchedulerNode> {
  final Node node;
  boolean takesWork;

  /** What it adds to the cluster's size. */
  Resources contribution = Resources.NONE;

  double load;
  int containers;

  /** Promised to the queues that are preempting here. */
  Resources claimed = Resources.NONE;

  final HeldResources held = new HeldResources();

  @Nullable Reservation reservation;

  /** What a reservation leaves for others. */
  @Nullable Resources ceiling;

  private final String id;

  SchedulerNode(Node node) {
    this.node = node;
    this.id = node.id();
  }

  @Override
  boolean goesBefore(SchedulerNode other) {
    return emptiestFirst(this, other) < 0;
  }

  String id() {
    return id;
  }

  String rack() {
    return node.profile().rack();
  }

  Resources capacity() {
    return node.profile().capacity();
  }

  /** What is free and not kept for a service. */
  Resources spare() {
    return node.free().minus(held.kept);
  }

  /** What is free and neither claimed nor held. */
  Resources unclaimed() {
    return spare().minus(held.awaited).minus(claimed);
  }

  /** What any ask may take. */
  Resources available() {
    return ceiling == null ? unclaimed() : unclaimed().min(ceiling);
  }

  /** Whether a shape would fit if it were empty. */
  boolean couldTake(Shape shape) {
    return takesWork && shape.suits(node.profile()) && shape.size().fitsIn(capacity());
  }

  static int emptiestFirst(SchedulerNode one, SchedulerNode other) {
    if (one.load != other.load) {
      return Double.compare(one.load, other.load);
    }
    return one.containers == other.containers
        ? one.id.compareTo(other.id)
        : Integer.compare(one.containers, other.containers);
  }
}
