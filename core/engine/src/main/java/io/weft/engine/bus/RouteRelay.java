package io.weft.engine.bus;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.RouteTable;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.session.NodeOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Passes the routes of one bus on to the containers that need them.
 *
 * <p>A container with routes on demand is told of the consumers of the addresses that it watches.
 * It is also told of all who could choose it, since it must ask them to stop before it leaves: the
 * watchers of its own addresses, and the containers that have all routes. Each update holds the
 * other container's whole routes, reduced to what the recipient watches.
 */
final class RouteRelay {
  /**
   * On a bus of up to so many verticles, each gets all routes. It then needs no ResourceManager
   * even for an address that it has never used.
   */
  static final int SMALL_BUS = 32;

  /** How long a new ResourceManager waits for the routes of the containers that were running. */
  static final long RECOVERY_MILLIS = 10_000;

  private final RouteTable table = new RouteTable();
  private final Subscriptions subscriptions = new Subscriptions();

  /**
   * The verticles of earlier epochs that have yet to announce themselves. Any of them may consume
   * any address, so no address is resolved while one is left.
   */
  private final Set<ContainerId> awaited = new HashSet<>();

  /** The members whose addresses are to be resolved once nobody is {@link #awaited}. */
  private final Set<ContainerId> postponed = new TreeSet<>();

  /** The members that have announced an interest, and so wait to be told what is resolved. */
  private final Set<ContainerId> interested = new HashSet<>();

  private final Ledger ledger;
  private final ClusterState state;
  private final Bus bus;
  private @Nullable Long firstTickMillis;

  /** Containers with numbers below {@code firstOwnContainer} are of earlier epochs. */
  RouteRelay(Ledger ledger, Bus bus, long firstOwnContainer) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.bus = bus;
    bus.members().stream()
        .filter(each -> each.id().number() < firstOwnContainer && each.pid() != null)
        .filter(each -> state.launchOf(each).map(Launch::verticle).isPresent())
        .forEach(each -> awaited.add(each.id()));
  }

  boolean isEmpty() {
    return table.size() == 0;
  }

  /** Takes a container's whole routes, and answers with all the routes that it needs. */
  void join(Container from, Routes routes, @Nullable Interest interest) {
    ContainerId id = from.id();
    subscriptions.add(from, state.app(from.app()).memory());
    awaited.remove(id);
    if (interest == null) {
      interested.remove(id);
    } else {
      interested.add(id);
    }
    relay(routes, true);
    if (interest == null
        || subscriptions.hasAllRoutes(id)
        || !bus.isLargerThan(SMALL_BUS)
        || isTooWide(interest)) {
      giveAllRoutes(id);
    } else {
      interest.peers().stream()
          .filter(this::isLive)
          .forEach(peer -> subscriptions.addPeer(id, peer));
      watch(id, interest.addresses());
      sendSnapshot(id);
    }
    settle();
  }

  /** Takes a change to a container's routes, and any further addresses that it sends to. */
  void change(Routes routes, @Nullable Interest interest) {
    ContainerId id = routes.container();
    Routes before = table.member(id).orElse(null);
    if (before == null) {
      return;
    }
    boolean newPhase = routes.phase() != before.phase();
    if (newPhase || !routes.consumers().isEmpty()) {
      relay(routes, newPhase);
    }
    if (interest != null && !subscriptions.hasAllRoutes(id)) {
      if (isTooWide(interest)) {
        giveAllRoutes(id);
      } else {
        watch(id, interest.addresses()).forEach(consumer -> sendReduced(consumer, Set.of(id)));
        resolve(id, interest.addresses());
      }
    }
    settle();
  }

  void end(ContainerId id) {
    Set<ContainerId> recipients = new TreeSet<>(subscriptions.whoKnows(id));
    recipients.addAll(subscriptions.withAllRoutes());
    recipients.remove(id);
    send(recipients, new RouteUpdate.Ended(id));
    table.remove(id);
    subscriptions.remove(id);
    Stream.of(awaited, postponed, interested).forEach(ids -> ids.remove(id));
    settle();
  }

  void tick(long nowMillis) {
    if (firstTickMillis == null) {
      firstTickMillis = nowMillis;
    }
    // A clock that is set back must not prolong the wait.
    if (!awaited.isEmpty() && Math.abs(nowMillis - firstTickMillis) >= RECOVERY_MILLIS) {
      awaited.clear();
      settle();
    }
  }

  /** Applies a container's routes, and passes them on. */
  private void relay(Routes routes, boolean affectsAllAddresses) {
    ContainerId id = routes.container();
    Set<String> affected = new TreeSet<>(routes.consumers().keySet());
    affected.addAll(affectsAllAddresses ? table.addressesOf(id) : Set.of());
    long before = table.bytesOf(id);
    table.apply(routes);
    subscriptions.charge(id, table.bytesOf(id) - before);
    send(
        subscriptions.withAllRoutes().stream().filter(other -> !other.equals(id)).toList(),
        new RouteUpdate.Changed(routes));

    Set<ContainerId> recipients = new TreeSet<>();
    affected.forEach(address -> recipients.addAll(subscriptions.watchersOf(address)));
    for (ContainerId watcher : recipients) {
      subscriptions.addPeer(watcher, id);
      // After whole routes, the snapshot tells the container of its watchers.
      if (subscriptions.addPeer(id, watcher) && !routes.whole()) {
        sendReduced(watcher, Set.of(id));
      }
    }
    boolean taps = affected.stream().anyMatch(address -> address.startsWith(Routes.TAP));
    if (taps) {
      subscriptions.makeKnownToAll(id);
    }
    // Whole routes may lack an address that only an earlier ResourceManager knew of.
    if (taps || routes.whole()) {
      recipients.addAll(subscriptions.whoKnows(id));
    }
    sendReduced(id, recipients);
  }

  /** Tells the addresses' consumers of their new watcher, and returns those consumers. */
  private Set<ContainerId> watch(ContainerId id, List<String> addresses) {
    Set<ContainerId> consumers = new TreeSet<>();
    for (String address : addresses) {
      subscriptions.watch(id, address);
      consumers.addAll(table.consumersOf(address));
    }
    List<ContainerId> unaware = new ArrayList<>();
    for (ContainerId consumer : consumers) {
      subscriptions.addPeer(id, consumer);
      if (subscriptions.addPeer(consumer, id)) {
        unaware.add(consumer);
      }
    }
    sendReduced(id, unaware);
    return consumers;
  }

  private boolean isTooWide(Interest interest) {
    return interest.addresses().size() > Interest.MAX_ADDRESSES
        || interest.addresses().stream()
            .anyMatch(address -> table.consumersOf(address).size() > Subscriptions.MAX_PEERS);
  }

  /** A container with all routes could choose any other, so all must know of it. */
  private void giveAllRoutes(ContainerId id) {
    subscriptions.giveAllRoutes(id);
    if (subscriptions.makeKnownToAll(id)) {
      sendReduced(id, subscriptions.whoKnows(id));
    }
    sendSnapshot(id);
  }

  /** Gives all routes to the members over a limit, and resolves what need not wait. */
  private void settle() {
    for (ContainerId id = subscriptions.nextOverLimit();
        id != null;
        id = subscriptions.nextOverLimit()) {
      giveAllRoutes(id);
    }
    if (awaited.isEmpty()) {
      // A member's session may have broken since it asked, so it gets the routes again too.
      postponed.forEach(this::sendSnapshot);
      postponed.clear();
    }
  }

  private void sendSnapshot(ContainerId id) {
    Set<String> watched = subscriptions.watchedBy(id);
    if (subscriptions.hasAllRoutes(id)) {
      List<ContainerId> live = bus.members().stream().map(Container::id).toList();
      send(Set.of(id), new RouteUpdate.Snapshot(live, table.all()));
    } else {
      List<ContainerId> known = subscriptions.knownTo(id);
      List<Routes> routes =
          known.stream().flatMap(peer -> table.reducedTo(peer, watched).stream()).toList();
      send(Set.of(id), new RouteUpdate.Snapshot(known, routes));
    }
    resolve(id, List.copyOf(watched));
  }

  private void resolve(ContainerId id, List<String> addresses) {
    boolean all = subscriptions.hasAllRoutes(id);
    if (!interested.contains(id) || (!all && addresses.isEmpty())) {
      return;
    }
    if (awaited.isEmpty()) {
      send(Set.of(id), all ? new RouteUpdate.ResolvedAll() : new RouteUpdate.Resolved(addresses));
    } else {
      postponed.add(id);
    }
  }

  /** Sends one container's routes to others. Those that get the same routes share an update. */
  private void sendReduced(ContainerId about, Collection<ContainerId> recipients) {
    Map<Routes, List<ContainerId>> groups = new LinkedHashMap<>();
    for (ContainerId recipient : recipients) {
      if (!recipient.equals(about)) {
        Routes routes = table.reducedTo(about, subscriptions.watchedBy(recipient)).orElseThrow();
        groups.computeIfAbsent(routes, first -> new ArrayList<>()).add(recipient);
      }
    }
    groups.forEach((routes, group) -> send(group, new RouteUpdate.Changed(routes)));
  }

  private void send(Collection<ContainerId> recipients, RouteUpdate update) {
    recipients.stream()
        .collect(groupingBy(subscriptions::nodeOf, LinkedHashMap::new, toList()))
        .forEach((node, ids) -> ledger.order(node, new NodeOrder.ToBus(ids, update)));
  }

  private boolean isLive(ContainerId id) {
    return state
        .findLive(id)
        .flatMap(each -> state.busOf(each.app()))
        .filter(bus::equals)
        .isPresent();
  }
}
