package io.weft.engine.proxy;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.nodes.NodeTracker;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.report.RolloutReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the proxies in step with the apps. A cluster in which no service is exposed or used has no
 * proxy. An exposed port needs one on every node, and a stable address only on its users' nodes.
 *
 * <p>Only the stable addresses and the proxies' containers are journaled. A new engine works the
 * table out again, and sends all of it to each proxy as that proxy subscribes.
 */
public final class ProxyManager {
  private static final int MAX_PROBLEMS_SHOWN = 5;

  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;

  /** The apps with services that have not settled. */
  private final Map<AppId, AppLinks> links = new TreeMap<>();

  /** What each app's master has last been told is available. */
  private final Map<AppId, List<Upstream>> available = new HashMap<>();

  private final Set<AppId> changedApps = new TreeSet<>();
  private final Set<NodeProxy> newSubscribers = new LinkedHashSet<>();
  private final AddressBook addresses;
  private final TableFeed feed;
  private final ProxyFleet fleet;
  private final InstanceGates gates;
  private FleetStatus status = FleetStatus.NONE;
  private boolean isInUse = true;
  private boolean isDue = true;
  private long secretChanges = -1;
  private long uptimeMillis;

  public ProxyManager(
      Ledger ledger, NodeLiveness liveness, NodeTracker nodes, Lifecycle lifecycle, long epoch) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
    this.addresses = new AddressBook(ledger, links);
    this.feed = new TableFeed(state);
    this.fleet = new ProxyFleet(ledger, liveness, lifecycle, epoch);
    this.gates = new InstanceGates(state, lifecycle, nodes, addresses, feed, fleet);
    state.appIndex().unsettled().forEach(app -> changedApps.add(app.id()));
  }

  public void tick(long elapsedMillis) {
    uptimeMillis += elapsedMillis;
    isDue |= isInUse;
  }

  /** Takes a proxy's report. One from any other container is ignored. */
  public void onStatus(Container container, ProxyStatus report) {
    fleet
        .on(container.node())
        .filter(proxy -> container.id().equals(proxy.container))
        .ifPresent(
            proxy -> {
              proxy.status = report;
              if (report.equals(ProxyStatus.SUBSCRIBE)) {
                newSubscribers.add(proxy);
              }
              isDue = true;
            });
  }

  /** What to tell an app's master as it registers. Later changes are sent as they happen. */
  public Optional<MasterEvent> upstreamsOf(App app) {
    return Optional.ofNullable(available.get(app.id())).map(MasterEvent.Upstreams::new);
  }

  /** Acts on all that has changed since the last call. Call this after each pass of placement. */
  public void reconcile(long nowMillis) {
    for (AppId id = ledger.nextAppToRoute(); id != null; id = ledger.nextAppToRoute()) {
      changedApps.add(id);
    }
    if (!isDue && changedApps.isEmpty() && lifecycle.held().isEmpty()) {
      return;
    }
    isDue = false;
    fleet.collectExits(uptimeMillis);
    updateTable(nowMillis);
    gates.release(uptimeMillis, nowMillis);
    placeProxies(nowMillis);
    FleetStatus latest = FleetStatus.of(fleet, state);
    if (!latest.equals(status)) {
      status = latest;
      feed.routedApps().forEach(ledger::publish);
    }
    isInUse =
        !fleet.isEmpty()
            || !gates.isEmpty()
            || !state.addresses().all().isEmpty()
            || links.values().stream().anyMatch(AppLinks::needsProxy);
  }

  /** Whether some route leads to the app. */
  public boolean leadTo(App app) {
    return feed.routedApps().contains(app.id());
  }

  /** Whether the reports arrive of every proxy that may carry traffic. */
  public boolean areAllReporting() {
    return fleet.all().stream()
        .allMatch(
            proxy ->
                proxy.container == null
                    || !proxy.mayHaveTable
                    || (proxy.subscribed
                        && state.findNode(proxy.node).filter(fleet::canRunOn).isPresent()
                        && ledger.traffic().hears(proxy.container)));
  }

  /** How far the proxies are with an app's exposed ports, or null if it has none. */
  public RolloutReport.@Nullable Exposure exposureOf(App app) {
    List<Integer> ports =
        app.hasEnded()
            ? List.of()
            : app.spec().services().stream()
                .flatMap(service -> service.expose().stream())
                .map(Expose::port)
                .toList();
    return ports.isEmpty()
        ? null
        : new RolloutReport.Exposure(
            status.applied() < feed.changedAt(app.id()),
            status.problemsWith(ports.stream()).limit(MAX_PROBLEMS_SHOWN).toList());
  }

  /** Why an app's instances wait for the services that they use. */
  public List<Reason> why(App app) {
    List<Reason> reasons = new ArrayList<>();
    List<Upstream> met = available.getOrDefault(app.id(), List.of());
    for (ServiceSpec service : app.hasEnded() ? List.<ServiceSpec>of() : app.spec().services()) {
      service.serving().uses().stream()
          .filter(upstream -> !met.contains(upstream))
          .forEach(
              upstream ->
                  reasons.add(
                      new Reason(
                          "uses",
                          "%s waits for %s, %s"
                              .formatted(
                                  service.name(),
                                  upstream,
                                  addresses.whyUnavailable(app, upstream)))));
    }
    gates
        .whyHeld(app.id())
        .limit(MAX_PROBLEMS_SHOWN)
        .forEach(text -> reasons.add(new Reason("proxy", text)));
    return reasons;
  }

  /**
   * A few words for an app's status, if it waits for a service or a proxy. Otherwise the text is
   * empty.
   */
  public String statusOf(App app) {
    return Stream.concat(
            why(app).stream().map(Reason::message),
            Stream.ofNullable(exposureOf(app)).flatMap(exposure -> exposure.problems().stream()))
        .findFirst()
        .map(text -> "held up: " + text)
        .orElse("");
  }

  /**
   * The node whose address is best to show for an exposed port: one whose proxy serves, and that is
   * not being drained.
   */
  public Optional<Node> entryNode() {
    return fleet.all().stream()
        .filter(proxy -> proxy.subscribed)
        .map(proxy -> state.findNode(proxy.node))
        .flatMap(Optional::stream)
        .min(Comparator.comparing(node -> node.isDraining() || !fleet.canRunOn(node)));
  }

  private void updateTable(long nowMillis) {
    long changes = state.tenants().secrets().changes();
    boolean linksChanged = secretChanges != changes;
    secretChanges = changes;
    for (AppId id : changedApps) {
      AppLinks now =
          state
              .findApp(id)
              .filter(app -> app.spec().hasServices() && !app.isSettled())
              .map(app -> AppLinks.of(app, state))
              .orElse(null);
      linksChanged |= !Objects.equals(now == null ? links.remove(id) : links.put(id, now), now);
      isInUse |= now != null && now.needsProxy();
    }
    Map<String, Route> routes = null;
    if (linksChanged && isInUse) {
      addresses.update(nowMillis);
      routes = RoutePlan.of(links.keySet(), addresses, state);
      notifyMasters();
    }
    feed.update(routes, changedApps)
        .ifPresent(
            update ->
                fleet.all().stream()
                    .filter(proxy -> proxy.subscribed)
                    .forEach(proxy -> fleet.send(proxy, update)));
    changedApps.clear();
    for (NodeProxy proxy : newSubscribers) {
      if (proxy.container != null) {
        proxy.subscribed = true;
        proxy.mayHaveTable = true;
        fleet.send(proxy, feed.whole());
      }
    }
    newSubscribers.clear();
  }

  private void notifyMasters() {
    available.keySet().retainAll(links.keySet());
    links.forEach(
        (id, own) -> {
          List<Upstream> now = addresses.availableTo(state.app(id));
          if ((!own.used().isEmpty() || available.containsKey(id))
              && !now.equals(available.put(id, now))) {
            lifecycle.notifyMaster(state.app(id), new MasterEvent.Upstreams(now));
            ledger.publish(id);
          }
        });
  }

  /** A proxy stays until no route is left, so that a restarted instance finds it there. */
  private void placeProxies(long nowMillis) {
    if (feed.routes().isEmpty()) {
      if (gates.isEmpty()) {
        fleet.stop(nowMillis);
      }
      return;
    }
    Stream<Node> needed =
        feed.routes().stream().allMatch(Route::loopback) ? nodesOfUsers() : state.nodes().stream();
    needed.toList().forEach(node -> fleet.ensureOn(node, uptimeMillis, nowMillis));
  }

  private Stream<Node> nodesOfUsers() {
    return links.entrySet().stream()
        .filter(app -> !app.getValue().used().isEmpty())
        .flatMap(app -> state.app(app.getKey()).containers().liveTasks().stream())
        .filter(
            container ->
                state
                    .launchOf(container)
                    .map(Launch::serving)
                    .filter(serving -> !serving.uses().isEmpty())
                    .isPresent())
        .map(Container::node)
        .distinct()
        .map(state::node);
  }
}
