package io.weft.engine;

import io.weft.api.Container;
import io.weft.engine.alerts.AlertManager;
import io.weft.engine.autoscale.Autoscaler;
import io.weft.engine.bus.AppBuses;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.masters.MasterCalls;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.nodes.NodeTracker;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.volumes.VolumeManager;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.protocol.traffic.ProxyTraffic;
import java.time.Duration;
import java.util.List;

/** Passes each event from a node to the part of the engine that handles it. */
final class NodeEventDispatcher {
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final NodeLiveness liveness;
  private final NodeTracker nodeTracker;
  private final MasterCalls masterCalls;
  private final AppBuses buses;
  private final ProxyManager proxies;
  private final VolumeManager volumes;
  private final AlertManager alerts;
  private final Autoscaler autoscaler;

  NodeEventDispatcher(
      Ledger ledger,
      Lifecycle lifecycle,
      NodeLiveness liveness,
      NodeTracker nodeTracker,
      MasterCalls masterCalls,
      AppBuses buses,
      ProxyManager proxies,
      VolumeManager volumes,
      Autoscaler autoscaler,
      AlertManager alerts) {
    this.autoscaler = autoscaler;
    this.ledger = ledger;
    this.lifecycle = lifecycle;
    this.liveness = liveness;
    this.nodeTracker = nodeTracker;
    this.masterCalls = masterCalls;
    this.buses = buses;
    this.proxies = proxies;
    this.volumes = volumes;
    this.alerts = alerts;
  }

  void dispatch(String node, List<NodeEvent> events, long nowMillis) {
    for (NodeEvent event : events) {
      if (event instanceof NodeEvent.FromMaster call) {
        masterCalls.answer(node, call, nowMillis);
      } else if (event instanceof NodeEvent.OfContainer ofContainer) {
        dispatchContainerEvent(node, ofContainer, nowMillis);
      } else if (event instanceof NodeEvent.Checked checks) {
        liveness.health().onChecked(node, checks, nowMillis);
      } else if (event instanceof NodeEvent.Serves serves) {
        liveness.serviceApps().onServes(node, serves.app());
      } else if (event instanceof NodeEvent.KeepsData kept) {
        liveness.serviceApps().onKeepsData(node, kept.app());
      } else if (event instanceof NodeEvent.HasVolumes found) {
        volumes.onFound(node, found.volumes());
      } else if (event instanceof NodeEvent.AlertPosted posted) {
        alerts.onPosted(node, posted, nowMillis);
      } else if (event instanceof NodeEvent.FillsDisk full) {
        lifecycle.failApp(full.app(), full.reason(), nowMillis);
      }
    }
  }

  private void dispatchContainerEvent(String node, NodeEvent.OfContainer event, long nowMillis) {
    Container live =
        ledger
            .state()
            .findLive(event.container())
            .filter(container -> container.node().equals(node))
            .orElse(null);
    if (event instanceof NodeEvent.Ended ended) {
      if (live != null) {
        nodeTracker.onContainerEnded(live, ended.exit(), nowMillis);
      }
      ledger.order(node, new NodeOrder.Forget(ended.container()));
    } else if (live == null) {
      // The container was declared lost while its node was away, and its work runs elsewhere.
      ledger.order(node, new NodeOrder.Stop(event.container(), Duration.ZERO));
    } else if (event instanceof NodeEvent.Pulling pull) {
      ledger.pulls().onPulling(live, pull);
    } else {
      dispatchLiveEvent(live, event, nowMillis);
    }
  }

  private void dispatchLiveEvent(Container live, NodeEvent.OfContainer event, long nowMillis) {
    if (event instanceof NodeEvent.Started started) {
      if (live.pid() == null) {
        liveness.launchFailures().onStarted(live);
      }
      ledger.pulls().onPrepared(live, nowMillis);
      lifecycle.containerStarted(live, started);
    } else if (event instanceof NodeEvent.UploadDelayed delay) {
      liveness.health().onUploadDelayed(live, delay.reason());
    } else if (event instanceof NodeEvent.NeedsVolumes) {
      ledger.pulls().onPrepared(live, nowMillis);
      volumes.onNeeded(live);
    } else if (event instanceof NodeEvent.Stuck stuck) {
      liveness.health().onStuck(live, stuck.reason(), nowMillis);
    } else if (event instanceof NodeEvent.Ready ready) {
      lifecycle.containerReady(live, ready.healthy());
    } else if (event instanceof NodeEvent.Announced announced) {
      buses.announce(live, announced.routes(), announced.interest());
    } else if (event instanceof NodeEvent.DataCalled called) {
      buses.call(live, called.request(), nowMillis);
    } else if (event instanceof NodeEvent.FromProxy report) {
      proxies.onStatus(live, report.status());
    } else if (event instanceof NodeEvent.ProxyMeasured report) {
      dispatchProxyTraffic(live, report.traffic(), nowMillis);
    } else if (event instanceof NodeEvent.BusMeasured report) {
      ledger.traffic().onBusReport(live, report.traffic());
    } else if (event instanceof NodeEvent.Sampled sampled) {
      ledger.meters().sample(live, sampled.usage(), nowMillis);
      ledger.publish(live);
    }
  }

  /** A report from any container but a proxy is ignored. */
  private void dispatchProxyTraffic(Container sender, ProxyTraffic traffic, long nowMillis) {
    if (ledger.state().app(sender.app()).isProxy()) {
      ledger.traffic().onProxyReport(sender, traffic);
      autoscaler.onProxyReport(traffic, nowMillis);
    }
  }
}
