package io.weft.engine;

import static java.util.stream.Collectors.joining;

import io.weft.api.Resources;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.report.NodeReport;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers questions about nodes. */
final class NodeReports {
  private final Meters meters;
  private final Liveness liveness;

  NodeReports(Meters meters, Liveness liveness) {
    this.meters = meters;
    this.liveness = liveness;
  }

  NodeReport.State stateOf(Node node) {
    if (node.isLost()) {
      return NodeReport.State.LOST;
    }
    if (node.isDraining()) {
      return node.containers().isEmpty() ? NodeReport.State.DRAINED : NodeReport.State.DRAINING;
    }
    if (!liveness.isInTouch(node.id())) {
      return NodeReport.State.RECONNECTING;
    }
    if (liveness.troubles().problemOf(node.id()).isPresent()) {
      return NodeReport.State.UNHEALTHY;
    }
    return liveness.takesWork(node) ? NodeReport.State.HEALTHY : NodeReport.State.SET_ASIDE;
  }

  NodeReport report(Node node) {
    NodeProfile profile = node.profile();
    Load used = meters.ofNode(node.id());
    return new NodeReport(
        node.id(),
        stateOf(node),
        profile.pid(),
        profile.config(),
        profile.url(),
        profile.rack(),
        profile.labels(),
        profile.isolation(),
        profile.capacity(),
        node.allocated(),
        Resources.of(used.memoryBytes(), used.milliCpus() / 1000.0),
        node.containers().size(),
        node.drainDeadlineMillis(),
        Stream.concat(reason(node).stream(), liveness.troubles().stuckOn(node).stream())
            .collect(joining("; ")));
  }

  private Optional<String> reason(Node node) {
    return switch (stateOf(node)) {
      case HEALTHY -> Optional.empty();
      case RECONNECTING -> Optional.of(liveness.silence(node.id()));
      case UNHEALTHY -> liveness.troubles().problemOf(node.id());
      case SET_ASIDE -> liveness.launches().whySetAside(node.id());
      case DRAINING ->
          Optional.of(
              "an administrator is emptying it, and "
                  + node.containers().size()
                  + " container(s) are left");
      case DRAINED ->
          Optional.of("an administrator has emptied it, and it takes no work until it is resumed");
      case LOST -> Optional.of("it was silent for too long, and its work has gone elsewhere");
    };
  }
}
