package io.weft.engine.proxy;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Serving;
import io.weft.api.Upstream;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.nodes.NodeTracker;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.InstanceGroup;
import io.weft.engine.state.StableAddress;
import io.weft.protocol.proxy.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Holds back orders to instances until the proxies are ready for them.
 *
 * <p>An instance starts once its host listens on the stable addresses that it uses. It is told to
 * stop once every proxy has dropped it and has no request left there. A proxy that is out of touch
 * may still be sending requests, so it is waited for too, but only for part of the instance's
 * grace.
 */
final class InstanceGates {
  /** The proxies must have applied {@code update}. */
  private record HeldStop(long update, long deadlineMillis) {}

  private final ClusterState state;
  private final Lifecycle lifecycle;
  private final NodeTracker nodes;
  private final AddressBook addresses;
  private final TableFeed feed;
  private final ProxyFleet fleet;

  /** By container, until when its start may wait. */
  private final Map<ContainerId, Long> starts = new TreeMap<>();

  private final Map<ContainerId, HeldStop> stops = new TreeMap<>();

  InstanceGates(
      ClusterState state,
      Lifecycle lifecycle,
      NodeTracker nodes,
      AddressBook addresses,
      TableFeed feed,
      ProxyFleet fleet) {
    this.state = state;
    this.lifecycle = lifecycle;
    this.nodes = nodes;
    this.addresses = addresses;
    this.feed = feed;
    this.fleet = fleet;
  }

  boolean isEmpty() {
    return starts.isEmpty() && stops.isEmpty();
  }

  /**
   * Takes in the new orders, and sends those that need wait no longer. Call this after the table is
   * updated.
   */
  void release(long uptimeMillis, long nowMillis) {
    lifecycle
        .held()
        .takeStarts(
            id ->
                servingOf(id)
                    .ifPresent(
                        serving ->
                            starts.putIfAbsent(
                                id, uptimeMillis + serving.startTimeout().toMillis())));
    lifecycle
        .held()
        .takeStops(
            id ->
                state
                    .findLive(id)
                    .ifPresent(
                        container -> {
                          Duration grace =
                              InstanceGroup.of(
                                      state.app(container.app()), requireNonNull(container.task()))
                                  .map(group -> group.service().serving())
                                  .orElse(Serving.DEFAULT)
                                  .stopGrace();
                          stops.putIfAbsent(
                              id,
                              new HeldStop(
                                  feed.changedAt(container.app()),
                                  uptimeMillis + grace.toMillis() * 2 / 3));
                        }));
    starts
        .entrySet()
        .removeIf(
            start ->
                state
                    .findLive(start.getKey())
                    .map(
                        container ->
                            settleStart(container, uptimeMillis >= start.getValue(), nowMillis))
                    .orElse(true));
    if (!stops.isEmpty()) {
      releaseStops(uptimeMillis);
    }
  }

  /** Why each of an app's granted instances has not been started. */
  Stream<String> whyHeld(AppId app) {
    return starts.keySet().stream()
        .flatMap(id -> state.findLive(id).stream())
        .filter(container -> container.app().equals(app))
        .flatMap(
            container ->
                obstacleTo(container)
                    .map(obstacle -> container.task() + " cannot start, since " + obstacle)
                    .stream());
  }

  /** Returns whether the start is no longer held. */
  private boolean settleStart(Container container, boolean overdue, long nowMillis) {
    if (container.stopCause() != null || state.app(container.app()).hasEnded()) {
      nodes.end(container, Lifecycle.KILLED_BEFORE_START, nowMillis);
      return true;
    }
    Optional<String> obstacle = obstacleTo(container);
    if (obstacle.isEmpty()) {
      lifecycle.releaseStart(container, variablesOf(container));
    } else if (overdue) {
      nodes.end(
          container,
          Exit.of(
              ExitCause.LAUNCH_FAILED,
              Exit.CODE_CANNOT_RUN,
              "could not start, since " + obstacle.get()),
          nowMillis);
    }
    return obstacle.isEmpty() || overdue;
  }

  private Optional<String> obstacleTo(Container container) {
    for (Upstream upstream : usesOf(container)) {
      StableAddress address = addresses.find(state.app(container.app()), upstream).orElse(null);
      if (address == null) {
        return Optional.of(upstream + " has no address");
      }
      for (int port : address.ports().values()) {
        Optional<String> obstacle = whyClosed(port, container.node());
        if (obstacle.isPresent()) {
          return obstacle;
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> whyClosed(int port, String node) {
    long update = feed.addressesChangedAt();
    NodeProxy own = fleet.on(node).orElse(null);
    if (own == null || !own.hasApplied(update)) {
      return Optional.of(
          fleet
              .on(node)
              .flatMap(NodeProxy::failure)
              .orElse("the proxy on " + node + " is not ready"));
    }
    return own.listensOn(port, update)
            || fleet.all().stream()
                .anyMatch(
                    other ->
                        fleet.hostOf(other).equals(fleet.hostOf(own))
                            && other.listensOn(port, update))
        ? Optional.empty()
        : Optional.of(
            "the proxy on %s cannot serve port %d: %s"
                .formatted(node, port, own.status.problems().get(port)));
  }

  private Map<String, String> variablesOf(Container container) {
    Map<String, String> variables = new TreeMap<>();
    for (Upstream upstream : usesOf(container)) {
      addresses
          .find(state.app(container.app()), upstream)
          .ifPresent(
              address ->
                  address
                      .ports()
                      .forEach(
                          (name, port) -> {
                            variables.put(upstream.variableFor(name), Route.LOOPBACK + ":" + port);
                            variables.put(upstream.variableFor(name) + "_HOST", Route.LOOPBACK);
                            variables.put(upstream.variableFor(name) + "_PORT", port.toString());
                          }));
    }
    return variables;
  }

  private void releaseStops(long uptimeMillis) {
    List<NodeProxy> routing = fleet.all().stream().filter(proxy -> proxy.mayHaveTable).toList();
    long applied =
        routing.stream().mapToLong(proxy -> proxy.status.applied()).min().orElse(Long.MAX_VALUE);
    Set<ContainerId> busy =
        routing.stream().flatMap(proxy -> proxy.status.busy().stream()).collect(Collectors.toSet());
    for (ContainerId id : List.copyOf(stops.keySet())) {
      HeldStop held = requireNonNull(stops.get(id));
      Optional<Container> live = state.findLive(id);
      if (live.isEmpty()
          || (applied >= held.update() && !busy.contains(id))
          || uptimeMillis >= held.deadlineMillis()) {
        stops.remove(id);
        live.ifPresent(lifecycle::releaseStop);
      }
    }
  }

  private List<Upstream> usesOf(Container container) {
    return servingOf(container.id()).map(Serving::uses).orElse(List.of());
  }

  private Optional<Serving> servingOf(ContainerId id) {
    return state.findLive(id).flatMap(state::launchOf).map(Launch::serving);
  }
}
