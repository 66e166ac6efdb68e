package io.weft.engine;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.engine.bus.AppBuses;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.Effect.EndSession;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.masters.MasterCalls;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.nodes.NodeServiceApps;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.NodeForgotten;
import io.weft.engine.state.Entry.NodeJoined;
import io.weft.engine.state.Entry.NodeLost;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.document.Secrets;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Decides on nodes: their joining, their reports and their loss. */
final class NodeTracker {
  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Lifecycle lifecycle;
  private final MasterCalls masterCalls;
  private final AppBuses buses;
  private final NodeServiceApps serviceApps;

  NodeTracker(
      Ledger ledger,
      NodeLiveness liveness,
      Lifecycle lifecycle,
      MasterCalls masterCalls,
      AppBuses buses) {
    this.buses = buses;
    this.serviceApps = liveness.serviceApps();
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
    this.masterCalls = masterCalls;
  }

  void join(NodeProfile profile, List<NodeEvent> containers, long nowMillis) {
    String node = profile.id();
    Node known = state.findNode(node).orElse(null);
    if (known == null && state.nodes().size() >= EngineLimits.NODES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE, "the cluster has its limit of " + EngineLimits.NODES + " nodes");
    }
    if (known != null
        && liveness.isInTouch(node)
        && !known.profile().storeId().equals(profile.storeId())) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "another NodeManager, set up by "
              + known.profile().config()
              + ", is running as '"
              + node
              + "'; change 'id'");
    }
    if (known == null || known.isLost() || !known.profile().equals(profile)) {
      ledger.record(new NodeJoined(profile));
      liveness.launchFailures().clear(node);
      ledger
          .events()
          .record(node, "joined", node + " joined with " + profile.capacity(), nowMillis);
      lifecycle.notifyMastersOfNode(state.node(node));
    }
    liveness.onHeartbeat(node);
    ledger.nodeChanged(node);
    serviceApps.onJoin(node);
    containers.forEach(event -> dispatch(node, event, nowMillis));
    reconcile(node, NodeEvent.containersIn(containers), nowMillis);
  }

  boolean onEvents(String node, List<NodeEvent> events, long nowMillis) {
    if (!liveness.hasSession(node)) {
      return false;
    }
    if (!liveness.isInTouch(node)) {
      ledger.nodeChanged(node);
    }
    liveness.onHeartbeat(node);
    events.forEach(event -> dispatch(node, event, nowMillis));
    return true;
  }

  boolean tryHeartbeat(String node) {
    boolean inTouch = liveness.isInTouch(node);
    if (inTouch) {
      liveness.onHeartbeat(node);
    }
    return inTouch;
  }

  void disconnect(String node) {
    liveness.endSession(node);
    ledger.nodeChanged(node);
  }

  void deregister(String node) {
    disconnect(node);
    liveness.deregister(node);
  }

  void tick(long elapsedMillis, long nowMillis) {
    serviceApps.tick(nowMillis);
    liveness.launchFailures().tick(nowMillis);
    boolean alerted = liveness.alert().isPresent();
    List<String> lost = liveness.tick(elapsedMillis, ledger::nodeChanged);
    if (liveness.alert().isPresent() != alerted) {
      ledger.emit(
          liveness
              .alert()
              .<Effect>map(message -> new Effect.RaiseAlert(Effect.Alert.SILENT_NODES, message))
              .orElse(new Effect.ClearAlert(Effect.Alert.SILENT_NODES)));
    }
    for (String node : lost) {
      ledger.record(new NodeLost(node, nowMillis));
      liveness.health().onNodeLost(node);
      liveness.launchFailures().clear(node);
      ledger
          .events()
          .record(
              node,
              "lost",
              node
                  + " was lost with "
                  + EventRecorder.containers(state.node(node).containers().size()),
              nowMillis);
      ledger.nodeChanged(node);
      ledger.emit(new EndSession(node));
      lifecycle.notifyMastersOfNode(state.node(node));
      state
          .heldOn(state.node(node))
          .forEach(container -> lose(container, "was lost with its node " + node, nowMillis));
    }
    for (Node node : List.copyOf(state.nodes())) {
      Long lostAtMillis = node.lostAtMillis();
      if (lostAtMillis != null
          && !node.isDraining()
          && nowMillis - lostAtMillis > EngineLimits.LOST_NODE_RETENTION.toMillis()) {
        ledger.record(new NodeForgotten(node.id()));
        ledger.nodeChanged(node.id());
      }
    }
  }

  private void dispatch(String node, NodeEvent event, long nowMillis) {
    if (event instanceof NodeEvent.OfContainer ofContainer) {
      follow(node, ofContainer, nowMillis);
    } else if (event instanceof NodeEvent.Checked checks) {
      liveness.health().onChecked(node, checks, nowMillis);
    } else if (event instanceof NodeEvent.Serves serves) {
      serviceApps.onServes(node, serves.app());
    } else if (event instanceof NodeEvent.KeepsData kept) {
      serviceApps.onKeepsData(node, kept.app());
    } else if (event instanceof NodeEvent.FillsDisk full) {
      state
          .findApp(full.app())
          .ifPresent(app -> lifecycle.endApp(app, Outcome.failed(1, full.reason()), nowMillis));
    }
  }

  private void follow(String node, NodeEvent.OfContainer event, long nowMillis) {
    Container live =
        state
            .findLive(event.container())
            .filter(container -> container.node().equals(node))
            .orElse(null);
    if (event instanceof NodeEvent.FromMaster call) {
      masterCalls.answer(node, call, nowMillis);
    } else if (event instanceof NodeEvent.Ended ended) {
      if (live != null) {
        end(live, review(live, ended.exit(), nowMillis), nowMillis);
      }
      ledger.order(node, new NodeOrder.Forget(ended.container()));
    } else if (live == null) {
      // It was written off while its node was away, and its work runs elsewhere by now.
      ledger.order(node, new NodeOrder.Stop(event.container(), Duration.ZERO));
    } else if (event instanceof NodeEvent.Started started) {
      if (live.pid() == null) {
        liveness.launchFailures().onStarted(live);
      }
      lifecycle.containerStarted(live, started);
    } else if (event instanceof NodeEvent.UploadDelayed delay) {
      liveness.health().onUploadDelayed(live, delay.reason());
    } else if (event instanceof NodeEvent.Stuck stuck) {
      liveness.health().stuck(live, stuck.reason(), nowMillis);
    } else if (event instanceof NodeEvent.Ready ready) {
      lifecycle.containerReady(live, ready.healthy());
    } else if (event instanceof NodeEvent.Announced announced) {
      buses.announce(live, announced.routes());
    } else if (event instanceof NodeEvent.DataCalled called) {
      buses.call(live, called.request(), nowMillis);
    } else if (event instanceof NodeEvent.Sampled sampled) {
      ledger.meters().sample(live, sampled.usage(), nowMillis);
      ledger.publish(live);
    }
  }

  /**
   * A node only proposes that a failure is its own fault. And anyone may read an app's last
   * message.
   */
  private Exit review(Container container, Exit reported, long nowMillis) {
    if (reported.succeeded()) {
      return reported;
    }
    String message =
        state
            .launchOf(container)
            .map(launch -> Secrets.hiddenIn(reported.message(), launch))
            .orElse(reported.message());
    Exit shown =
        new Exit(
            reported.cause(),
            reported.code(),
            message,
            reported.usage(),
            reported.saved(),
            reported.excused());
    boolean excused =
        reported.cause() == ExitCause.LAUNCH_FAILED
            && container.pid() == null
            && liveness
                .launchFailures()
                .onLaunchFailed(container, shown, liveness::takesWork, nowMillis);
    return new Exit(
        shown.cause(),
        shown.code(),
        message,
        shown.usage(),
        shown.saved(),
        excused,
        reported.item());
  }

  /** Makes up for every order that an earlier session may have dropped. */
  private void reconcile(String node, Set<ContainerId> reported, long nowMillis) {
    for (Container container : state.heldOn(state.node(node))) {
      boolean wanted = container.stopCause() == null && !state.app(container.app()).hasEnded();
      if (reported.contains(container.id())) {
        if (!wanted) {
          lifecycle.orderStop(container);
        }
      } else if (container.state() == ContainerState.RUNNING) {
        lose(container, "was gone when the NodeManager of " + node + " came back", nowMillis);
      } else if (wanted) {
        lifecycle.orderStart(container);
      } else {
        end(container, Lifecycle.KILLED_BEFORE_START, nowMillis);
      }
    }
  }

  private void lose(Container container, String reason, long nowMillis) {
    end(
        container,
        new Exit(
            ExitCause.NODE_LOST,
            Exit.CODE_KILLED,
            reason,
            ledger.meters().lastSample(container.id())),
        nowMillis);
  }

  private void end(Container container, Exit exit, long nowMillis) {
    buses.onContainerEnding(container);
    liveness.health().onContainerEnded(container);
    lifecycle.containerEnded(container, exit, nowMillis);
  }
}
