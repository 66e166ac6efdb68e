package io.weft.container.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.RouteTable;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.RouteView;
import io.weft.protocol.bus.Routes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A container's own copy of the routes that it needs, from which it picks the targets of each
 * message. Any thread may call.
 */
final class RouteDirectory {
  private static final int MAX_WEIGHT = 64;

  /** A peer may say that it is leaving before its routes have arrived, or after it has ended. */
  private static final int MAX_UNKNOWN_LEAVERS = 1000;

  /**
   * The members that consume one address, by their node ids.
   *
   * @param candidates the members that a send chooses from, each listed once for each of its
   *     consumers
   * @param listeners the members that a publish goes to
   */
  record Targets(List<String> candidates, List<String> listeners, AtomicInteger turn) {
    @Nullable String next() {
      return candidates.isEmpty()
          ? null
          : candidates.get(Math.floorMod(turn.getAndIncrement(), candidates.size()));
    }
  }

  /**
   * A send chooses among the members with the earliest of these ranks, and never one that leaves.
   */
  private enum Rank {
    SERVING,
    STARTING,
    UNREACHABLE,
    LEAVING
  }

  private final Map<String, Targets> cache = new ConcurrentHashMap<>();
  private final Set<String> tapped = ConcurrentHashMap.newKeySet();
  private final Map<String, Integer> ownConsumers = new HashMap<>();
  private final Set<String> leaving = new HashSet<>();
  private final Set<String> unreachable = new HashSet<>();
  private final Set<String> connectedBefore = new HashSet<>();
  private final RouteView view;
  private final RouteTable others;
  private final ContainerId self;
  private final String endpoint;
  private Routes.Phase ownPhase = Routes.Phase.STARTING;
  private int lookups;
  private @Nullable Runnable beginTapping;

  RouteDirectory(ContainerId self, String endpoint) {
    this.view = new RouteView(self);
    this.others = view.others();
    this.self = self;
    this.endpoint = endpoint;
  }

  /** Takes no lock and allocates nothing, since it is called for every message. */
  @Nullable Targets cached(String address) {
    return cache.get(address);
  }

  synchronized Targets lookUp(String address) {
    NavigableMap<Rank, List<String>> candidates = new TreeMap<>();
    List<String> listeners = new ArrayList<>();
    List<Routes> consumers = new ArrayList<>(others.at(address));
    if (ownConsumers.containsKey(address)) {
      consumers.add(
          new Routes(self, endpoint, ownPhase, true, Map.of(address, ownConsumers.get(address))));
    }
    for (Routes routes : consumers) {
      String node = BusAddresses.nodeId(routes);
      int weight = Math.min(routes.consumers().getOrDefault(address, 1), MAX_WEIGHT);
      listeners.add(node);
      candidates
          .computeIfAbsent(rankOf(node, routes.phase()), first -> new ArrayList<>())
          .addAll(Collections.nCopies(weight, node));
    }
    candidates.remove(Rank.LEAVING);
    // Each round robin begins at another place, or frequent changes would favour the first member.
    Targets targets =
        new Targets(
            candidates.isEmpty() ? List.of() : candidates.firstEntry().getValue(),
            listeners,
            new AtomicInteger(lookups++));
    if (!listeners.isEmpty() && view.isResolved(address)) {
      cache.put(address, targets);
    }
    return targets;
  }

  /** Whether {@link #lookUp} finds all consumers of an address. */
  synchronized boolean isResolved(String address) {
    return view.isResolved(address);
  }

  /** See {@link RouteView#watch}. */
  synchronized boolean watch(String address) {
    return view.watch(address);
  }

  synchronized @Nullable Interest interest() {
    return view.interest();
  }

  synchronized void apply(RouteUpdate update) {
    if (update instanceof RouteUpdate.Ended ended) {
      others.member(ended.container()).map(BusAddresses::nodeId).ifPresent(this::forget);
    }
    view.apply(update);
    if (update instanceof RouteUpdate.Changed changed) {
      noteTaps(changed.routes());
    } else if (update instanceof RouteUpdate.Snapshot snapshot) {
      snapshot.routes().forEach(this::noteTaps);
      forgetDepartedPeers();
    }
    cache.clear();
  }

  synchronized void countOwn(String address, int change) {
    ownConsumers.merge(
        address, change, (before, more) -> before + more == 0 ? null : before + more);
    cache.remove(address);
    noteTap(address);
  }

  synchronized void enter(Routes.Phase phase) {
    ownPhase = phase;
    cache.clear();
  }

  /** Records that a peer is leaving. The peer says so itself, ahead of the route update. */
  synchronized void markLeaving(String node) {
    if (leaving.size() > others.size() + MAX_UNKNOWN_LEAVERS) {
      forgetDepartedPeers();
    }
    leaving.add(node);
    cache.clear();
  }

  /**
   * Records a connection to a peer. Returns true if the peer has just become unreachable, which a
   * repeated connection shows.
   */
  synchronized boolean onConnect(String node) {
    boolean lost = isKnown(node) && !connectedBefore.add(node) && unreachable.add(node);
    if (lost) {
      cache.clear();
    }
    return lost;
  }

  synchronized void markReachable(String node) {
    unreachable.remove(node);
    cache.clear();
  }

  synchronized boolean isUnreachable(String node) {
    return unreachable.contains(node);
  }

  synchronized List<String> others() {
    return others.members().stream().map(BusAddresses::nodeId).toList();
  }

  /** Runs an action when the first tap appears, so that until then no message pays for taps. */
  synchronized void onFirstTap(Runnable action) {
    beginTapping = action;
  }

  /** Whether anyone wants copies of the messages to an address. */
  boolean isTapped(String address) {
    return tapped.contains(address) && confirmTap(address);
  }

  private synchronized boolean confirmTap(String address) {
    return !lookUp(Routes.TAP + address).listeners().isEmpty() || !tapped.remove(address);
  }

  private void noteTaps(Routes routes) {
    routes.consumers().keySet().forEach(this::noteTap);
  }

  private void noteTap(String address) {
    if (address.startsWith(Routes.TAP)) {
      tapped.add(address.substring(Routes.TAP.length()));
      Optional.ofNullable(beginTapping).ifPresent(Runnable::run);
      beginTapping = null;
    }
  }

  private boolean isKnown(String node) {
    return BusAddresses.containerOf(node).flatMap(others::member).isPresent();
  }

  private void forget(String node) {
    Stream.of(leaving, unreachable, connectedBefore).forEach(nodes -> nodes.remove(node));
  }

  private void forgetDepartedPeers() {
    Stream.of(leaving, unreachable, connectedBefore)
        .forEach(nodes -> nodes.removeIf(node -> !isKnown(node)));
  }

  private Rank rankOf(String node, Routes.Phase phase) {
    if (phase == Routes.Phase.LEAVING || leaving.contains(node)) {
      return Rank.LEAVING;
    }
    if (unreachable.contains(node)) {
      return Rank.UNREACHABLE;
    }
    return phase == Routes.Phase.SERVING ? Rank.SERVING : Rank.STARTING;
  }
}
