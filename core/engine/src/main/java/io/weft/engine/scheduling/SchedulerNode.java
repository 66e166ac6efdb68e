package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.engine.state.Node;
import org.jspecify.annotations.Nullable;

/**
 * A node as the scheduler sees it.
 *
 * <p>There are four measures of its room, each within the one before: the state's {@link
 * Node#free}, {@link #spare}, {@link #unpromised} and {@link #available}.
 */
final class SchedulerNode extends MaskTree.Item<SchedulerNode> {
  final Node node;
  boolean takesWork;

  /** What the node adds to the cluster's size. */
  Resources contribution = Resources.NONE;

  /**
   * The sort key, with {@link #containers}. Only {@link SchedulerNodes#reindex} may change them.
   */
  double load;

  int containers;

  /** Promised to the requests that are preempting here. */
  Resources promised = Resources.NONE;

  final HeldResources held = new HeldResources();

  @Nullable Reservation reservation;

  /** The most that the reservation lets other requests take, or null if it sets no limit. */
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

  /** What is free and not kept for a replacement. Preemption and replacements draw on this. */
  Resources spare() {
    return node.free().minus(held.kept);
  }

  /**
   * What is spare, and neither awaited by a replacement nor promised. A reservation draws on this.
   */
  Resources unpromised() {
    return spare().minus(held.awaited).minus(promised);
  }

  /** What any request may take. */
  Resources available() {
    return ceiling == null ? unpromised() : unpromised().min(ceiling);
  }

  /** Whether a shape would fit if the node ran nothing. */
  boolean fitsWhenEmpty(Shape shape) {
    return takesWork && shape.needs().areMetBy(node.profile()) && shape.size().fitsIn(capacity());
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
