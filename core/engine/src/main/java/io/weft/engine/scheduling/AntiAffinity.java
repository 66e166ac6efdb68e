package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.Task;
import java.util.HashMap;
import java.util.Map;

/** Where an app's other containers of one name are, for a want that keeps away from them. */
final class AntiAffinity {
  private final Map<String, Integer> byNode = new HashMap<>();
  private final Map<String, Integer> byRack = new HashMap<>();
  private final Placement.Spread spread;

  /** The instance that a new one replaces does not count, since it is about to go. */
  AntiAffinity(PendingRequest request, SchedulerNodes nodes) {
    spread = request.spread();
    if (spread != Placement.Spread.NONE) {
      Task task = request.task();
      for (Container other : request.app.state.containers().live()) {
        Task its = other.task();
        boolean counts = other.stopCause() == null || spread != Placement.Spread.EVEN;
        if (its != null
            && its.name().equals(task.name())
            && its.index() != task.index()
            && counts) {
          add(requireNonNull(nodes.find(other.node())));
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

  boolean allow(SchedulerNode node) {
    return switch (spread) {
      case ONE_PER_NODE -> byNode.getOrDefault(node.id(), 0) == 0;
      case ONE_PER_RACK -> byRack.getOrDefault(node.rack(), 0) == 0;
      case NONE, EVEN -> true;
    };
  }

  /** The lower, the better. No room is better than one with 0. */
  long crowding(SchedulerNode node) {
    return ((long) byNode.getOrDefault(node.id(), 0) << Integer.SIZE)
        + (spread == Placement.Spread.EVEN ? byRack.getOrDefault(node.rack(), 0) : 0);
  }
}
