package io.weft.simulator;

import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.protocol.Grant;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/**
 * A simulated proxy. It keeps its table while its NodeManager is away, and each instance that it
 * drops still has requests for a short while.
 */
final class VirtualProxy {
  static final Grant.Command WORK =
      new Grant.Command(
          new Task("proxy", 0, 1, 1),
          Launch.of("proxy").withServing(Serving.DEFAULT),
          "proxy",
          false);

  private static final int LONGEST_REQUEST_MILLIS = 400;

  final VirtualProcess process;
  final ProxyTable table = new ProxyTable();
  private final NodeManagerHost host;
  private final Set<ContainerId> busy = new TreeSet<>();
  private final Map<String, Long> loadedSinceMillis = new HashMap<>();
  private Consumer<NodeEvent> session = event -> {};
  private long reportedAtMillis;
  private long applied;

  VirtualProxy(VirtualProcess process, NodeManagerHost host) {
    this.process = process;
    this.host = host;
    host.time.after(Traffic.REPORT_MILLIS, this::carryTraffic);
  }

  /** Whether a request may be under way to this instance, or may still be sent there. */
  boolean reaches(ContainerId instance) {
    return process.isRunning()
        && (table.backends().containsKey(instance) || busy.contains(instance));
  }

  /**
   * Begins a session with the ResourceManager. The sender drops all once that session has ended.
   */
  void subscribe(Consumer<NodeEvent> sender) {
    session = sender;
    applied = 0;
    sender.accept(new NodeEvent.FromProxy(process.grant.id(), ProxyStatus.SUBSCRIBE));
    reportTraffic(List.of());
  }

  void receive(ProxyUpdate update) {
    if (!process.isRunning() || (applied == 0 && !update.whole())) {
      return;
    }
    Set<ContainerId> dropped = new TreeSet<>(table.backends().keySet());
    table.apply(update);
    applied = update.number();
    dropped.removeAll(table.backends().keySet());
    busy.addAll(dropped);
    dropped.forEach(
        id ->
            host.time.after(
                host.time.random().nextInt(LONGEST_REQUEST_MILLIS),
                () -> {
                  busy.remove(id);
                  report();
                }));
    host.world.promises().addresses().received(this);
    report();
  }

  /** For how long a route has had requests in every second. */
  long loadedMillis(String route) {
    return host.time.nowMillis() - loadedSinceMillis.getOrDefault(route, host.time.nowMillis());
  }

  private void carryTraffic() {
    if (process.hasEnded()) {
      return;
    }
    host.time.after(Traffic.REPORT_MILLIS, this::carryTraffic);
    List<ProxyTraffic.OfVersion> carried = new ArrayList<>();
    for (Route route : table.routes().values()) {
      if (carried.addAll(host.world.clients().send(route, table))) {
        loadedSinceMillis.putIfAbsent(route.name(), host.time.nowMillis());
      } else {
        loadedSinceMillis.remove(route.name());
      }
    }
    if (host.world.flaws().contains(Flaw.NO_REQUEST_COUNT)) {
      carried.removeIf(each -> each.open() == 0);
    }
    if (!carried.isEmpty()
        || host.time.nowMillis() - reportedAtMillis >= ProxyTraffic.QUIET_MILLIS) {
      reportTraffic(carried);
    }
  }

  private void reportTraffic(List<ProxyTraffic.OfVersion> carried) {
    reportedAtMillis = host.time.nowMillis();
    session.accept(
        new NodeEvent.ProxyMeasured(
            process.grant.id(), new ProxyTraffic(Traffic.REPORT_MILLIS, carried)));
  }

  private void report() {
    if (applied > 0 && process.isRunning()) {
      session.accept(
          new NodeEvent.FromProxy(
              process.grant.id(),
              new ProxyStatus(
                  applied,
                  host.world.flaws().contains(Flaw.NO_REQUEST_DRAIN)
                      ? List.of()
                      : List.copyOf(busy),
                  Map.of())));
    }
  }
}
