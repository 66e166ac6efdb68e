package io.weft.engine.query;

import static java.util.stream.Collectors.joining;

import io.weft.api.Resources;
import io.weft.engine.decision.UsageMeters;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.nodes.NodeServiceApps;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.NodeReport;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Answers questions about nodes. */
final class NodeReports {
  private static final int MAX_APPS_NAMED = 5;

  private final ClusterState state;
  private final UsageMeters meters;
  private final NodeLiveness liveness;

  NodeReports(ClusterState state, UsageMeters meters, NodeLiveness liveness) {
    this.state = state;
    this.meters = meters;
    this.liveness = liveness;
  }

  private NodeReport.State stateOf(Node node) {
    if (node.isLost()) {
      return NodeReport.State.LOST;
    }
    if (node.isDraining()) {
      return workOn(node) == 0 && !waitsForData(node)
          ? NodeReport.State.DRAINED
          : NodeReport.State.DRAINING;
    }
    if (!liveness.isInTouch(node.id())) {
      return NodeReport.State.RECONNECTING;
    }
    if (liveness.health().problemOf(node.id()).isPresent()) {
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
        Stream.concat(reason(node).stream(), liveness.health().stuckOn(node).stream())
            .collect(joining("; ")),
        node.isDraining() && !node.isLost()
            ? liveness.serviceApps().withDataOn(node).stream().map(App::id).toList()
            : List.of(),
        profile.version().release(),
        profile.version().featureLevel(),
        profile.jdks());
  }

  /**
   * Whether a drain still waits for apps' data. A node that has not joined since a takeover may
   * have such data too.
   */
  private boolean waitsForData(Node node) {
    NodeServiceApps served = liveness.serviceApps();
    return served.hasTimeLeft(node)
        && (liveness.awaits(node.id()) || !served.withDataOn(node).isEmpty());
  }

  /**
   * How many containers a drain waits for. The proxy stays, since clients may still use the node's
   * address.
   */
  private long workOn(Node node) {
    return state.heldOn(node).stream().filter(each -> !state.app(each.app()).isProxy()).count();
  }

  private String leftOn(Node node) {
    String containers = workOn(node) + " container(s) are left";
    if (workOn(node) == 0) {
      return dataOn(node).orElse("it has yet to say whether an app needs its data");
    }
    return containers + dataOn(node).map(data -> "; " + data).orElse("");
  }

  private Optional<String> dataOn(Node node) {
    List<App> apps = liveness.serviceApps().withDataOn(node);
    String named =
        apps.stream()
            .limit(MAX_APPS_NAMED)
            .map(app -> "%s (%s, of %s)".formatted(app.id(), app.spec().name(), app.user()))
            .collect(joining(", "));
    String others =
        apps.size() > MAX_APPS_NAMED ? " and " + (apps.size() - MAX_APPS_NAMED) + " more" : "";
    return apps.isEmpty()
        ? Optional.empty()
        : Optional.of("it still keeps data for " + named + others);
  }

  private Optional<String> reason(Node node) {
    return switch (stateOf(node)) {
      case HEALTHY -> Optional.empty();
      case RECONNECTING -> Optional.of(liveness.whyOutOfTouch(node.id()));
      case UNHEALTHY -> liveness.health().problemOf(node.id());
      case SET_ASIDE -> liveness.launchFailures().whySetAside(node.id());
      case DRAINING -> Optional.of("an administrator is emptying it, and " + leftOn(node));
      case DRAINED ->
          Optional.of(
              "an administrator has emptied it, and it takes no work until it is resumed"
                  + dataOn(node).map(data -> "; the deadline has passed, but " + data).orElse(""));
      case LOST -> Optional.of("it was silent for too long, and its work has gone elsewhere");
    };
  }
}
