package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.engine.state.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The index of nodes. Those that take work are in a {@link MaskTree}, the emptiest first, each with
 * the mask of the shapes that fit it now.
 */
final class SchedulerNodes {
  private final MaskTree<SchedulerNode> working = new MaskTree<>();
  private final Map<String, SchedulerNode> byId = new HashMap<>();
  private final Shapes shapes;

  private Resources capacity = Resources.NONE;

  SchedulerNodes(Shapes shapes) {
    this.shapes = shapes;
  }

  /**
   * The size of the cluster. A node that is only out of touch counts, or shares would jump at each
   * takeover.
   */
  Resources capacity() {
    return capacity;
  }

  int count() {
    return byId.size();
  }

  @Nullable SchedulerNode find(String node) {
    return byId.get(node);
  }

  /** The shapes that fit somewhere now. */
  Mask fitting() {
    return current().union();
  }

  @Nullable SchedulerNode emptiest(Mask shape) {
    return current().first(shape);
  }

  /**
   * Visits the nodes that a shape fits, or all that take work if it is null, the emptiest first.
   * Stops when the visitor returns false.
   */
  void visit(@Nullable Mask shape, Predicate<SchedulerNode> visitor) {
    current().visit(shape, visitor);
  }

  SchedulerNode update(Node node, boolean takesWork) {
    SchedulerNode indexed =
        byId.compute(
            node.id(),
            (id, known) ->
                known != null && known.node.equals(node) ? known : new SchedulerNode(node));
    Resources contribution =
        node.isLost() || node.isDraining() ? node.allocated() : indexed.capacity();
    if (!contribution.equals(indexed.contribution)) {
      capacity = capacity.minus(indexed.contribution).plus(contribution);
      indexed.contribution = contribution;
    }
    indexed.takesWork = takesWork;
    reindex(indexed);
    return indexed;
  }

  /** Only a lost node is forgotten, and a lost node is not in the tree. */
  void forget(String node) {
    byId.remove(node);
  }

  /** Call this after any change to what a node has available. */
  void reindex(SchedulerNode node) {
    working.remove(node);
    node.load = node.node.allocated().shareOf(node.capacity());
    node.containers = node.node.containers().size();
    if (node.takesWork) {
      working.add(node, maskOf(node));
    }
  }

  private MaskTree<SchedulerNode> current() {
    if (shapes.pollChanged()) {
      working.recomputeMasks(this::maskOf);
    }
    return working;
  }

  private Mask maskOf(SchedulerNode node) {
    Resources available = node.available();
    return shapes
        .all()
        .filter(
            bit ->
                shapes.get(bit).size().fitsIn(available)
                    && shapes.get(bit).needs().areMetBy(node.node.profile()));
  }
}
