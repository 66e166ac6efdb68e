package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Finds the live members of gangs that have to stop. Nothing here is saved, since a new master is
 * told of every live container again.
 */
final class GangMembers {
  /** By gang, the members that have not been told to stop. */
  private final Map<String, Map<ContainerId, Container>> live = new HashMap<>();

  private final BatchPlan plan;

  GangMembers(BatchPlan plan) {
    this.plan = plan;
  }

  /**
   * Records a container's change, which the plan must already know. Returns the members to stop
   * because of the change.
   */
  List<ContainerId> follow(Container container) {
    String name = requireNonNull(container.task()).name();
    if (!(plan.group(name) instanceof Gang gang)) {
      return List.of();
    }
    Map<ContainerId, Container> members = live.computeIfAbsent(name, first -> new TreeMap<>());
    if (container.exit() == null && container.stopCause() == null) {
      members.put(container.id(), container);
    } else {
      members.remove(container.id());
    }
    List<ContainerId> toStop =
        members.values().stream().filter(gang::mustStop).map(Container::id).toList();
    toStop.forEach(members::remove);
    return toStop;
  }
}
