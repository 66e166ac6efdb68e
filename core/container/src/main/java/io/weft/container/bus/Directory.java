package io.weft.container.bus;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.RouteTable;
import io.weft.protocol.bus.RouteUpdate;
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

/** A container's own copy of its bus's routes, and the choice among them. Any thread may call. */
final class Directory {
  private static final int MAX_WEIGHT = 64;

  /**
   * Node ids.
   *
   * @param takers those that a send chooses from, each once for each consumer that it has
   * @param listeners those that a publish goes to
   */
  record Targets(List<String> takers, List<String> listeners, AtomicInteger turn) {
    @Nullable String next() {
      return takers.isEmpty()
          ? null
          : takers.get(Math.floorMod(turn.getAndIncrement(), takers.size()));
    }
  }

  /** The lower, the sooner it is chosen. */
  private enum Standing {
    SERVING,
    STARTING,
    UNREACHABLE,
    LEAVING
  }

  private final Map<String, Targets> cache = new ConcurrentHashMap<>();
  private final Set<String> tapped = ConcurrentHashMap.newKeySet();
  private final RouteTable others = new RouteTable();
  private final Map<String, Integer> ownConsumers = new HashMap<>();
  private final Set<String> leaving = new HashSet<>();
  private final Set<String> unreachable = new HashSet<>();
  private final Set<String> dialled = new HashSet<>();
  private final ContainerId self;
  private final String endpoint;
  private Routes.Phase ownPhase = Routes.Phase.STARTING;
  private int lookups;
  private @Nullable Runnable beginTapping;

  Directory(ContainerId self, String endpoint) {
    this.self = self;
    this.endpoint = endpoint;
  }

  /** Without a lock or an allocation, since every message comes here. */
  @Nullable Targets cached(String address) {
    return cache.get(address);
  }

  synchronized Targets lookUp(String address) {
    NavigableMap<Standing, List<String>> takers = new TreeMap<>();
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
      takers
          .computeIfAbsent(standing(node, routes.phase()), first -> new ArrayList<>())
          .addAll(Collections.nCopies(weight, node));
    }
    takers.remove(Standing.LEAVING);
    // Turns begin at different places, or frequent changes would favour the first.
    Targets targets =
        new Targets(
            takers.isEmpty() ? List.of() : takers.firstEntry().getValue(),
            listeners,
            new AtomicInteger(lookups++));
    if (!listeners.isEmpty()) {
      cache.put(address, targets);
    }
    return targets;
  }

  synchronized void hear(RouteUpdate news) {
    if (news instanceof RouteUpdate.Changed changed) {
      learn(changed.routes());
    } else if (news instanceof RouteUpdate.Ended ended) {
      others.remove(ended.container());
      forgetStrangers();
    } else if (news instanceof RouteUpdate.Snapshot snapshot) {
      snapshot.routes().forEach(this::learn);
      others.retain(snapshot.live());
      forgetStrangers();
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

  /** It says so itself, ahead of the ResourceManager's news. */
  synchronized void peerIsLeaving(String node) {
    leaving.add(node);
    cache.clear();
  }

  /** Returns whether this shows that a connection to a peer has failed, for the first time. */
  synchronized boolean dialling(String node) {
    boolean lost = others().contains(node) && !dialled.add(node) && unreachable.add(node);
    if (lost) {
      cache.clear();
    }
    return lost;
  }

  synchronized void reached(String node) {
    unreachable.remove(node);
    cache.clear();
  }

  synchronized boolean isUnreachable(String node) {
    return unreachable.contains(node);
  }

  synchronized List<String> others() {
    return others.members().stream().map(BusAddresses::nodeId).toList();
  }

  /** Until then, no message has to pay for taps. */
  synchronized void onFirstTap(Runnable action) {
    beginTapping = action;
  }

  /** Whether anyone wants copies of the messages to an address. */
  boolean isTapped(String address) {
    return tapped.contains(address) && confirmTap(address);
  }

  private synchronized boolean confirmTap(String address) {
    return !lookUp(BusAddresses.TAP + address).listeners().isEmpty() || !tapped.remove(address);
  }

  private void learn(Routes routes) {
    if (!routes.container().equals(self)) {
      others.apply(routes);
      routes.consumers().keySet().forEach(this::noteTap);
    }
  }

  private void noteTap(String address) {
    if (address.startsWith(BusAddresses.TAP)) {
      tapped.add(address.substring(BusAddresses.TAP.length()));
      Optional.ofNullable(beginTapping).ifPresent(Runnable::run);
      beginTapping = null;
    }
  }

  private void forgetStrangers() {
    Set<String> known = Set.copyOf(others());
    Stream.of(leaving, unreachable, dialled).forEach(nodes -> nodes.retainAll(known));
  }

  private Standing standing(String node, Routes.Phase phase) {
    if (phase == Routes.Phase.LEAVING || leaving.contains(node)) {
      return Standing.LEAVING;
    }
    if (unreachable.contains(node)) {
      return Standing.UNREACHABLE;
    }
    return phase == Routes.Phase.SERVING ? Standing.SERVING : Standing.STARTING;
  }
}
