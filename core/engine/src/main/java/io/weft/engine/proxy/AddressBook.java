package io.weft.engine.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.StableAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the service that an app means in {@code uses}, and gives that service its {@link
 * StableAddress}. The address is assigned when the service is first ready, and is released when no
 * app uses it.
 */
final class AddressBook {
  /** The range lies between the nodes' own ports for containers and Linux's ephemeral ports. */
  static final int FIRST_PORT = 30_000;

  static final int PORTS = 2768;
  static final int PORTS_PER_USER = 500;

  private final Ledger ledger;
  private final ClusterState state;
  private final Map<AppId, AppLinks> links;

  /** The live apps with services, by name. */
  private final Map<String, List<App>> providers = new HashMap<>();

  AddressBook(Ledger ledger, Map<AppId, AppLinks> links) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.links = links;
  }

  /** Brings the addresses in line with what the apps use. */
  void update(long nowMillis) {
    providers.clear();
    links.keySet().stream()
        .map(state::app)
        .filter(app -> !app.hasEnded())
        .forEach(
            app ->
                providers.computeIfAbsent(app.spec().name(), name -> new ArrayList<>()).add(app));
    for (StableAddress address : List.copyOf(state.addresses().all())) {
      providerOf(address.service())
          .ifPresent(provider -> assign(address.service(), provider, nowMillis));
    }
    Set<StableAddress.Key> used = new TreeSet<>();
    links.forEach(
        (id, app) ->
            app.used().forEach(upstream -> resolve(state.app(id), upstream).ifPresent(used::add)));
    state.addresses().all().stream()
        .map(StableAddress::service)
        .filter(service -> !used.contains(service))
        .toList()
        .forEach(service -> ledger.record(new Entry.AddressReleased(service)));
    used.stream()
        .filter(service -> state.addresses().find(service).isEmpty() && isReady(service))
        .forEach(service -> assign(service, providerOf(service).orElseThrow(), nowMillis));
  }

  Optional<StableAddress> find(App user, Upstream upstream) {
    return resolve(user, upstream).flatMap(state.addresses()::find);
  }

  /**
   * What an app's instances may start with. Only the first instances wait for a service to be
   * ready, since later ones replace instances that would have had to do without it too.
   */
  List<Upstream> availableTo(App user) {
    AppLinks own = requireNonNull(links.get(user.id()));
    return own.used().stream()
        .filter(
            upstream ->
                find(user, upstream)
                    .filter(
                        address -> own.started().contains(upstream) || isReady(address.service()))
                    .isPresent())
        .toList();
  }

  /** Ends the sentence "it waits for NAME, ...". */
  String whyUnavailable(App user, Upstream upstream) {
    StableAddress.Key service = resolve(user, upstream).orElse(null);
    App provider = service == null ? null : providerOf(service).orElse(null);
    if (service == null || provider == null) {
      return "but neither its owner nor its group has a live app '" + upstream.app() + "'";
    }
    if (provider.spec().service(upstream.service()).isEmpty()) {
      return "but " + provider.id() + " has no such service";
    }
    return isReady(service)
        ? "but no stable address is left; a user's services may have %d, and the cluster's %d"
            .formatted(PORTS_PER_USER, PORTS)
        : "which is not ready";
  }

  /** The live app to whose service an address leads. */
  Optional<App> providerOf(StableAddress.Key service) {
    return providers.getOrDefault(service.app(), List.of()).stream()
        .filter(app -> app.user().equals(service.owner()))
        .findFirst();
  }

  /** An app of the user's own owner comes before one of its group. Nobody else's is ever found. */
  private Optional<StableAddress.Key> resolve(App user, Upstream upstream) {
    String app = requireNonNullElse(upstream.app(), user.spec().name());
    StableAddress.Key own = new StableAddress.Key(user.user(), app, upstream.service());
    if (providerOf(own).isPresent() || state.addresses().find(own).isPresent()) {
      return Optional.of(own);
    }
    String group = user.spec().group();
    return group == null
        ? Optional.empty()
        : Stream.concat(
                state
                    .addresses()
                    .named(app, upstream.service())
                    .filter(address -> group.equals(address.group()))
                    .map(StableAddress::service),
                providers.getOrDefault(app, List.of()).stream()
                    .filter(other -> group.equals(other.spec().group()))
                    .map(other -> new StableAddress.Key(other.user(), app, upstream.service())))
            .findFirst();
  }

  private boolean isReady(StableAddress.Key service) {
    return providerOf(service)
        .map(app -> links.get(app.id()))
        .filter(app -> app.ready().contains(service.name()))
        .isPresent();
  }

  /** Gives each port of the service a number, and keeps the numbers that it has. */
  private void assign(StableAddress.Key service, App provider, long nowMillis) {
    StableAddress before = state.addresses().find(service).orElse(null);
    Map<String, Integer> ports = new TreeMap<>(before == null ? Map.of() : before.ports());
    List<ServiceSpec> versions =
        AppLinks.servicesInForce(provider)
            .filter(each -> each.name().equals(service.name()))
            .toList();
    List<String> names =
        versions.stream().flatMap(each -> each.serving().ports().stream()).distinct().toList();
    if (!versions.isEmpty()) {
      ports.keySet().retainAll(names);
    }
    List<String> lacking = names.stream().filter(name -> !ports.containsKey(name)).toList();
    List<Integer> free =
        lacking.isEmpty() ? List.of() : freePorts(service.owner(), lacking.size(), nowMillis);
    if (free.size() < lacking.size() && before == null) {
      return;
    }
    IntStream.range(0, free.size())
        .forEach(index -> ports.put(lacking.get(index), free.get(index)));
    StableAddress after = new StableAddress(service, provider.spec().group(), ports);
    if (!after.equals(before)) {
      ledger.record(new Entry.AddressAssigned(after));
    }
  }

  /**
   * The search begins at a port that follows from the time, so that two clusters on one host seldom
   * collide, and a released port is seldom used again soon.
   */
  private List<Integer> freePorts(String owner, int count, long nowMillis) {
    int owned =
        state.addresses().all().stream()
            .filter(each -> each.service().owner().equals(owner))
            .mapToInt(each -> each.ports().size())
            .sum();
    Set<Integer> taken = new PortClaims(state).takenPorts();
    return IntStream.range(0, PORTS)
        .mapToObj(step -> FIRST_PORT + Math.floorMod(nowMillis + step, PORTS))
        .filter(port -> !taken.contains(port))
        .limit(Math.min(count, Math.max(0, PORTS_PER_USER - owned)))
        .toList();
  }
}
