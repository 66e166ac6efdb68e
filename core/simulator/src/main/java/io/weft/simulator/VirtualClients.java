package io.weft.simulator;

import io.weft.api.ContainerId;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The clients of exposed services. Each proxy gets the same load, and spreads it evenly over the
 * instances in its table.
 */
final class VirtualClients {
  /** An instance whose launch has this variable fails that percentage of its requests. */
  static final String ERROR_PERCENT = "ERROR_PERCENT";

  /** What one proxy gets for one service in each second. */
  record Load(int requests, long openMillis) {
    static final Load NONE = new Load(0, 0);

    /** One request, so quick that no sample would find it open. */
    static final Load LIGHT = new Load(1, 1);

    /** So many clients, each of whom sends a request as soon as the last one is answered. */
    static Load ofClients(int clients) {
      return new Load(20 * clients, clients * Traffic.REPORT_MILLIS);
    }

    int open() {
      return (int) (openMillis / Traffic.REPORT_MILLIS);
    }
  }

  private final Map<String, Load> loads = new HashMap<>();
  private final Map<ContainerId, Double> errorShares = new HashMap<>();
  private final Timeline time;

  VirtualClients(Timeline time) {
    this.time = time;
  }

  /** Sets the load of a route, which is named as in {@code shop/api}. */
  void offer(String route, Load load) {
    loads.put(route, load);
  }

  void started(VirtualProcess process) {
    String percent = process.work.launch().env().getOrDefault(ERROR_PERCENT, "0");
    errorShares.put(process.grant.id(), Integer.parseInt(percent) / 100.0);
  }

  /** Sends one second's requests along a route. Without an instance, they are held or refused. */
  List<ProxyTraffic.OfVersion> send(Route route, ProxyTable table) {
    Load load = loads.getOrDefault(route.name(), Load.NONE);
    if (load.equals(Load.NONE) || route.loopback()) {
      return List.of();
    }
    Route.Target target = route.targets().get(0);
    List<Backend> backends =
        table.backends().values().stream()
            .filter(
                each -> each.app().equals(target.app()) && each.service().equals(target.service()))
            .toList();
    if (backends.isEmpty()) {
      boolean holds = target.wakeMillis() > 0;
      Traffic unserved =
          holds
              ? new Traffic(0, 0, 0, load.openMillis(), Latencies.NONE)
              : new Traffic(load.requests(), load.requests(), 0, 0, Latencies.NONE);
      return List.of(
          new ProxyTraffic.OfVersion(
              target.app(),
              target.service(),
              ProxyTraffic.NO_VERSION,
              unserved,
              holds ? Math.max(1, load.open()) : 0));
    }
    Map<Integer, Traffic> byVersion = new TreeMap<>();
    for (int left = load.requests(); left > 0; left--) {
      Backend backend = time.oneOf(backends);
      int errors = time.chance(errorShares.getOrDefault(backend.id(), 0.0)) ? 1 : 0;
      byVersion.merge(
          backend.version(),
          new Traffic(1, errors, 0, load.openMillis() / load.requests(), Latencies.NONE),
          Traffic::plus);
    }
    return byVersion.entrySet().stream()
        .map(
            each ->
                new ProxyTraffic.OfVersion(
                    target.app(),
                    target.service(),
                    each.getKey(),
                    each.getValue(),
                    (int) (each.getValue().openMillis() / Traffic.REPORT_MILLIS)))
        .toList();
  }
}
