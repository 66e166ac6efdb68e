package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.Task;
import java.util.HashMap;
import java.util.Map;

/**
 * Counts an app's containers of one name by node and by rack, so that a request with a spread can
 * keep away from them. It also rules out the nodes that an instance's constraints do.
 */
final class AntiAffinity {
  final InstanceConstraints constraints;
  private final Map<String, Integer> byNode = new HashMap<>();
  private final Map<String, Integer> byRack = new HashMap<>();
  private final Placement.Spread spread;

  /** The instance that the request replaces is not counted, since it is about to stop. */
  AntiAffinity(PendingRequest request, SchedulerContext context) {
    constraints = InstanceConstraints.of(request, context);
    spread = request.spread();
    if (spread != Placement.Spread.NONE) {
      Task task = request.task();
      for (Container other : request.app.state.containers().live()) {
        Task otherTask = other.task();
        boolean counts = other.stopCause() == null || spread != Placement.Spread.EVEN;
        if (otherTask != null
            && otherTask.name().equals(task.name())
            && otherTask.index() != task.index()
            && counts) {
          add(requireNonNull(context.nodes.find(other.node())));
        }
      }
    }
  }

  void add(SchedulerNode node) {
    byNode.merge(node.id(), 1, Integer::sum);
    byRack.merge(node.rack(), 1, Integer::sum);
  }

  void remove(SchedulerNode node) {
    byNode.merge(node.id(), -1, Integer::sum);
    byRack.merge(node.rack(), -1, Integer::sum);
  }

  boolean allows(SchedulerNode node) {
    return constraints.allows(node)
        && switch (spread) {
          case ONE_PER_NODE -> byNode.getOrDefault(node.id(), 0) == 0;
          case ONE_PER_RACK -> byRack.getOrDefault(node.rack(), 0) == 0;
          case NONE, EVEN -> true;
        };
  }

  /** Lower is better, and 0 is the best. The node's count matters before the rack's. */
  long crowding(SchedulerNode node) {
    return ((long) byNode.getOrDefault(node.id(), 0) << Integer.SIZE)
        + (spread == Placement.Spread.EVEN ? byRack.getOrDefault(node.rack(), 0) : 0);
  }
}
