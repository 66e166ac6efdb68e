package io.weft.engine;

import static java.util.stream.Collectors.joining;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.Node;
import io.weft.protocol.session.NodeEvent;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What ails the nodes that are in touch. None of it is journaled: a node says it again at each
 * join.
 */
final class NodeTroubles {
  private final Map<String, NodeEvent.Checked> unhealthy = new TreeMap<>();
  private final Map<ContainerId, String> stuck = new HashMap<>();
  private final Ledger ledger;

  NodeTroubles(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Why a node's own checks fail. */
  Optional<String> problemOf(String node) {
    return Optional.ofNullable(unhealthy.get(node)).map(NodeEvent.Checked::problem);
  }

  boolean evicts(String node) {
    NodeEvent.Checked checks = unhealthy.get(node);
    return checks != null && checks.evicts();
  }

  @Nullable String whyStuck(ContainerId container) {
    return stuck.get(container);
  }

  /** Says which of a node's containers are stuck, if any is. */
  Optional<String> stuckOn(Node node) {
    return stuck.isEmpty()
        ? Optional.empty()
        : Optional.of(
                node.containers().stream()
                    .filter(stuck::containsKey)
                    .limit(3)
                    .map(id -> id + " is stuck: " + stuck.get(id))
                    .collect(joining("; ")))
            .filter(text -> !text.isEmpty());
  }

  void checked(String node, NodeEvent.Checked checks, long nowMillis) {
    boolean well = checks.problem() == null;
    boolean wasWell = (well ? unhealthy.remove(node) : unhealthy.put(node, checks)) == null;
    ledger.nodeChanged(node);
    if (well != wasWell) {
      ledger
          .chronicle()
          .befell(
              node,
              well ? "healthy" : "unhealthy",
              node + (well ? " is healthy again" : " is unhealthy: " + checks.problem()),
              nowMillis);
    }
  }

  void stuck(Container container, String reason, long nowMillis) {
    if (stuck.put(container.id(), reason) == null) {
      ledger
          .chronicle()
          .befell(
              container.node(),
              "stuck",
              container.id()
                  + " of "
                  + container.app()
                  + " is stuck on "
                  + container.node()
                  + ": "
                  + reason,
              nowMillis);
    }
    ledger.publish(container);
  }

  void ended(ContainerId container) {
    stuck.remove(container);
  }

  void lost(String node) {
    unhealthy.remove(node);
  }
}
