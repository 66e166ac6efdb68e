package io.weft.engine.nodes;

import static java.util.stream.Collectors.joining;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Node;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.session.NodeEvent;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The problems that nodes report: failed health checks, stuck containers and delayed uploads.
 * Nothing here is journaled, because a node reports its problems again at each join.
 */
public final class NodeHealth {
  private final Map<String, NodeEvent.Checked> unhealthy = new TreeMap<>();
  private final Map<ContainerId, String> stuck = new HashMap<>();
  private final Map<AppId, Map<ContainerId, String>> delayedUploads = new HashMap<>();
  private final Ledger ledger;

  NodeHealth(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Why a node's own checks fail. */
  public Optional<String> problemOf(String node) {
    return Optional.ofNullable(unhealthy.get(node)).map(NodeEvent.Checked::problem);
  }

  /** The failed checks, by node. */
  public Map<String, NodeEvent.Checked> failedChecks() {
    return Collections.unmodifiableMap(unhealthy);
  }

  boolean evicts(String node) {
    NodeEvent.Checked checks = unhealthy.get(node);
    return checks != null && checks.evicts();
  }

  public @Nullable String whyStuck(ContainerId container) {
    return stuck.get(container);
  }

  /** Says which of a node's containers are stuck, if any is. */
  public Optional<String> stuckOn(Node node) {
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

  public void onChecked(String node, NodeEvent.Checked checks, long nowMillis) {
    boolean well = checks.problem() == null;
    boolean wasWell = (well ? unhealthy.remove(node) : unhealthy.put(node, checks)) == null;
    ledger.nodeChanged(node);
    if (well != wasWell) {
      ledger
          .events()
          .recordClusterEvent(
              node,
              well ? "healthy" : "unhealthy",
              node + (well ? " is healthy again" : " is unhealthy: " + checks.problem()),
              nowMillis);
    }
  }

  public void onStuck(Container container, String reason, long nowMillis) {
    if (stuck.put(container.id(), reason) == null) {
      ledger
          .events()
          .recordClusterEvent(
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

  public void onUploadDelayed(Container container, String reason) {
    delayedUploads
        .computeIfAbsent(container.app(), first -> new TreeMap<>())
        .put(container.id(), reason);
    ledger.publish(container);
  }

  /** Describes the delay, if any of an app's containers cannot upload its files at present. */
  public Optional<String> delayedUploadsOf(AppId app) {
    return Optional.ofNullable(delayedUploads.get(app))
        .map(
            reasons ->
                "%s the files of %s: %s"
                    .formatted(
                        AppReport.WAITING_TO_STORE,
                        EventRecorder.containers(reasons.size()),
                        reasons.values().iterator().next()));
  }

  void onContainerEnded(Container container) {
    stuck.remove(container.id());
    delayedUploads.computeIfPresent(
        container.app(),
        (app, reasons) -> {
          reasons.remove(container.id());
          return reasons.isEmpty() ? null : reasons;
        });
  }

  void onNodeLost(String node) {
    unhealthy.remove(node);
  }
}
