package io.weft.proxy;

import io.netty.util.NetUtil;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the table into open ports and instances, and says how far that has got. */
final class Proxy {
  private static final long TICK_MILLIS = 200;

  private static final long STOP_NANOS = TimeUnit.SECONDS.toNanos(3);

  private record Service(AppId app, String name) {}

  private record InstanceKey(Backend backend, int port) {}

  private final ProxyTable table = new ProxyTable();
  private final Map<Integer, Listener> listeners = new HashMap<>();
  private final List<Instance> leaving = new ArrayList<>();
  private final Vertx vertx;
  private final InetAddress host;
  private final Sockets sockets;
  private final Connections connections;
  private final Consumer<ProxyStatus> onStatus;
  private final TrafficReporter traffic;

  /** For the routes that lead to no service, whose traffic is not reported. */
  private final HoldQueue noService;

  private Map<Service, HoldQueue> queues = Map.of();
  private Map<InstanceKey, Instance> instances = Map.of();
  private Map<String, Upstream> upstreams = new HashMap<>();
  private long applied;
  private @Nullable Runnable onStopped;
  private long stopBegan;

  /** {@code onStatus} is told the status whenever it may have changed. */
  @SuppressWarnings("FutureReturnValueIgnored") // No report is cancelled.
  Proxy(
      Context context,
      InetAddress host,
      Limits limits,
      Consumer<ProxyStatus> onStatus,
      Consumer<ProxyTraffic> onTraffic) {
    this.vertx = context.owner();
    this.host = host;
    this.sockets = new Sockets(context);
    this.connections = new Connections(limits);
    this.onStatus = onStatus;
    this.noService = new HoldQueue(new Meter(() -> {}), limits);
    this.traffic =
        new TrafficReporter(
            System.nanoTime(),
            (millis, action) -> sockets.loop().schedule(action, millis, TimeUnit.MILLISECONDS),
            onTraffic);
    context.runOnContext(
        now -> {
          vertx.setPeriodic(TICK_MILLIS, due -> tick());
          vertx.setPeriodic(Traffic.REPORT_MILLIS, due -> traffic.endPeriod(System.nanoTime()));
        });
  }

  TrafficReporter traffic() {
    return traffic;
  }

  void apply(ProxyUpdate update) {
    if (onStopped != null) {
      return;
    }
    table.apply(update);
    applied = update.number();
    List<HoldQueue> waiting = List.copyOf(queues.values());
    updateUpstreams();
    waiting.forEach(HoldQueue::onUpdate);
    noService.onUpdate();
    updateListeners();
    report();
  }

  /** Closes the ports, and runs {@code whenStopped} once the requests have had their time. */
  void stop(Runnable whenStopped) {
    if (onStopped == null) {
      onStopped = whenStopped;
      stopBegan = System.nanoTime();
      listeners.values().forEach(Listener::close);
      listeners.clear();
      upstreams.values().forEach(Upstream::close);
    }
  }

  private void updateUpstreams() {
    Map<Service, List<Backend>> backends =
        table.backends().values().stream()
            .collect(Collectors.groupingBy(each -> new Service(each.app(), each.service())));
    Map<InstanceKey, Instance> wanted = new HashMap<>();
    Map<Service, HoldQueue> wantedQueues = new LinkedHashMap<>();
    Map<String, Upstream> routed = new LinkedHashMap<>();
    for (Route route : table.routes().values()) {
      List<Instance> members = new ArrayList<>();
      for (Route.Target target : route.targets()) {
        for (Backend backend :
            backends.getOrDefault(new Service(target.app(), target.service()), List.of())) {
          Integer port = backend.endpoint().ports().get(target.port());
          if (port != null) {
            members.add(wanted.computeIfAbsent(new InstanceKey(backend, port), this::instance));
          }
        }
      }
      HoldQueue queue =
          route.targets().stream()
              .max(Comparator.comparingLong(Route.Target::wakeMillis))
              .map(target -> new Service(target.app(), target.service()))
              .map(service -> wantedQueues.computeIfAbsent(service, this::queue))
              .orElse(noService);
      Upstream known = upstreams.remove(route.key());
      Upstream upstream = known == null ? new Upstream(route, queue) : known;
      upstream.update(route, members, queue, vertx);
      routed.put(route.key(), upstream);
    }
    upstreams.values().forEach(Upstream::close);
    upstreams = routed;
    queues = wantedQueues;
    instances.forEach(
        (key, instance) -> {
          if (!wanted.containsKey(key)) {
            instance.leave(this::report);
            leaving.add(instance);
          }
        });
    instances = wanted;
    traffic.keep(
        Stream.concat(
                instances.values().stream().map(Instance::meter),
                queues.values().stream().map(HoldQueue::meter))
            .collect(Collectors.toSet()));
  }

  private Instance instance(InstanceKey key) {
    Instance known = instances.get(key);
    if (known != null) {
      return known;
    }
    Backend backend = key.backend();
    Meter meter = traffic.meter(backend.app(), backend.service(), backend.version());
    return new Instance(backend, key.port(), meter, sockets, connections.limits());
  }

  private HoldQueue queue(Service service) {
    HoldQueue known = queues.get(service);
    return known != null
        ? known
        : new HoldQueue(
            traffic.meter(service.app(), service.name(), ProxyTraffic.NO_VERSION),
            connections.limits());
  }

  private void updateListeners() {
    Map<Integer, List<Upstream>> byPort =
        upstreams.values().stream()
            .collect(Collectors.groupingBy(each -> each.route().expose().port()));
    for (Listener listener : List.copyOf(listeners.values())) {
      List<Upstream> served = byPort.get(listener.address().getPort());
      if (served == null || !addressOf(served.get(0).route()).equals(listener.address())) {
        listeners.remove(listener.address().getPort());
        listener.close();
      }
    }
    byPort.forEach(
        (port, served) -> {
          RouteTable routes = new RouteTable(served);
          Listener listener = listeners.get(port);
          if (listener == null) {
            InetSocketAddress address = addressOf(served.get(0).route());
            listener = new Listener(address, routes, sockets, connections, this::report);
            listeners.put(port, listener);
            listener.open();
          } else {
            listener.serve(routes);
          }
        });
  }

  private InetSocketAddress addressOf(Route route) {
    int port = route.expose().port();
    return route.loopback()
        ? new InetSocketAddress(NetUtil.createInetAddressFromIpAddressString(Route.LOOPBACK), port)
        : new InetSocketAddress(host, port);
  }

  private void tick() {
    long now = System.nanoTime();
    connections.expire(now);
    instances.values().forEach(instance -> instance.closeIdleConnections(now));
    listeners.values().forEach(Listener::open);
    if (!leaving.isEmpty()) {
      report();
    }
    if (onStopped != null && (!connections.haveRequests() || now - stopBegan > STOP_NANOS)) {
      onStopped.run();
    }
  }

  private void report() {
    if (onStopped != null || !listeners.values().stream().allMatch(Listener::hasTried)) {
      return;
    }
    long now = System.nanoTime();
    leaving.removeIf(instance -> !instance.isBusy(now));
    List<ContainerId> busy =
        leaving.stream()
            .map(Instance::id)
            .filter(id -> !table.backends().containsKey(id))
            .distinct()
            .sorted()
            .toList();
    Map<Integer, String> problems = new HashMap<>();
    listeners.forEach((port, listener) -> listener.problem().ifPresent(p -> problems.put(port, p)));
    onStatus.accept(new ProxyStatus(applied, busy, problems));
  }
}
