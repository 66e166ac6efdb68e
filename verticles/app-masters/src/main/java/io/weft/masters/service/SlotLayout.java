package io.weft.masters.service;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.ServiceSpec;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Which indexes each service should have, and on which nodes they may stay.
 *
 * @param draining the nodes that are being drained
 * @param nodeSlots for each per-node service, the node of each index
 */
record SlotLayout(Set<String> draining, Map<String, Map<Integer, String>> nodeSlots) {
  static final SlotLayout EMPTY = new SlotLayout(Set.of(), Map.of());

  /** False until the ResourceManager has sent a per-node service's nodes. */
  boolean knows(ServiceSpec service) {
    return !service.perNode() || nodeSlots.containsKey(service.name());
  }

  /** In rising order. Those of a per-node service may have gaps. */
  IntStream indexes(ServiceSpec service) {
    return service.perNode()
        ? nodesOf(service).keySet().stream().mapToInt(Integer::intValue).sorted()
        : IntStream.range(0, service.instances());
  }

  /**
   * An instance with a volume cannot move, so it serves on a draining node for as long as it may.
   */
  boolean mustLeave(ServiceSpec service, Container instance) {
    return service.perNode()
        ? !instance.node().equals(nodesOf(service).get(requireNonNull(instance.task()).index()))
        : service.serving().volumes().isEmpty() && draining.contains(instance.node());
  }

  /**
   * The scheduler serves like asks in their order, so an ask for one node must differ from the
   * rest.
   */
  Placement placement(ServiceSpec service, int index) {
    return service.perNode()
        ? service.placement().preferring(requireNonNull(nodesOf(service).get(index)))
        : service.placement();
  }

  private Map<Integer, String> nodesOf(ServiceSpec service) {
    return nodeSlots.getOrDefault(service.name(), Map.of());
  }
}
