package io.weft.controller;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Grant;
import io.weft.protocol.Loop;
import io.weft.protocol.session.NodeOrder;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Tells nodes which apps have a reader attached, so that the nodes keep all of those apps' output.
 * Nothing here is journaled: a reader renews its lease every few seconds, and the leases on the
 * nodes outlast a takeover.
 */
final class AttachedApps {
  /** However many readers an app has, its nodes are notified no more often than this. */
  private static final long MIN_INTERVAL_MILLIS = 1000;

  private record Renewal(AppId app, List<String> nodes) {}

  /** The time of each app's last renewal, oldest first. */
  private final Map<AppId, Long> renewedAtMillis = new LinkedHashMap<>();

  private final Loop loop;
  private final EngineLoop engine;
  private final NodeSessions sessions;

  AttachedApps(Loop loop, EngineLoop engine, NodeSessions sessions) {
    this.loop = loop;
    this.engine = engine;
    this.sessions = sessions;
  }

  Future<AppId> renew(Function<ClusterState, AppId> app) {
    return engine
        .decide(
            EngineCall.reading(
                reports -> recordRenewal(reports.state().app(app.apply(reports.state())))))
        .map(
            renewal -> {
              renewal.nodes().forEach(node -> notifyNode(node, renewal.app()));
              return renewal.app();
            });
  }

  /**
   * Notifies a task's node before the start, because the task can print a lot before the next
   * renewal.
   */
  void beforeStart(Grant grant) {
    forgetLapsed();
    if (grant.work() instanceof Grant.Command && renewedAtMillis.containsKey(grant.app())) {
      notifyNode(grant.node(), grant.app());
    }
  }

  private Renewal recordRenewal(App app) {
    forgetLapsed();
    Long last = renewedAtMillis.get(app.id());
    if (last != null && loop.uptimeMillis() - last < MIN_INTERVAL_MILLIS) {
      return new Renewal(app.id(), List.of());
    }
    renewedAtMillis.remove(app.id());
    renewedAtMillis.put(app.id(), loop.uptimeMillis());
    return new Renewal(
        app.id(), app.containers().liveTasks().stream().map(Container::node).distinct().toList());
  }

  private void forgetLapsed() {
    long oldestMillis = loop.uptimeMillis() - NodeOrder.ReaderAttached.LEASE.toMillis();
    Iterator<Long> times = renewedAtMillis.values().iterator();
    while (times.hasNext() && times.next() < oldestMillis) {
      times.remove();
    }
  }

  private void notifyNode(String node, AppId app) {
    sessions.send(node, new NodeOrder.ReaderAttached(app));
  }
}
