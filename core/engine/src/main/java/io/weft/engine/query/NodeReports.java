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
  private static final int MAX_NAMED = 5;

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
        profile.jdks(),
        node.isDraining() ? volumesHolding(node) : List.of(),
        profile.abilities().noSandbox(),
        profile.abilities().noImages(),
        profile.abilities().onlyUser());
  }

  /**
   * The volumes whose instances cannot move, and so serve on a draining node until its deadline.
   */
  private List<String> volumesHolding(Node node) {
    return state.volumes().on(node.id()).stream()
        .filter(
            volume ->
                Optional.ofNullable(volume.writer())
                    .flatMap(state::findLive)
                    .filter(writer -> !state.app(writer.app()).runsPerNode(writer.task()))
                    .isPresent())
        .map(volume -> volume.info().fullName())
        .sorted()
        .toList();
  }

  /** A clause about the volumes that are of no use while the node takes no work. */
  private String volumesLeftOn(Node node) {
    List<String> names =
        state.volumes().on(node.id()).stream()
            .filter(volume -> !volume.deleted())
            .map(volume -> volume.info().fullName())
            .sorted()
            .toList();
    return names.isEmpty() ? "" : "; it has the volume(s) " + nameSome(names);
  }

  private static String nameSome(List<String> names) {
    return names.stream().limit(MAX_NAMED).collect(joining(", "))
        + (names.size() > MAX_NAMED ? " and " + (names.size() - MAX_NAMED) + " more" : "");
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
    List<String> volumes = volumesHolding(node);
    return containers
        + (volumes.isEmpty()
            ? ""
            : "; the volume(s) " + nameSome(volumes) + " hold it up until the deadline")
        + dataOn(node).map(data -> "; " + data).orElse("");
  }

  private Optional<String> dataOn(Node node) {
    List<String> apps =
        liveness.serviceApps().withDataOn(node).stream()
            .map(app -> "%s (%s, of %s)".formatted(app.id(), app.spec().name(), app.user()))
            .toList();
    return apps.isEmpty()
        ? Optional.empty()
        : Optional.of("it still keeps data for " + nameSome(apps));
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
                  + dataOn(node).map(data -> "; the deadline has passed, but " + data).orElse("")
                  + volumesLeftOn(node));
      case LOST ->
          Optional.of(
              "it was silent for too long, and its work has gone elsewhere" + volumesLeftOn(node));
    };
  }
}
