package io.weft.engine.nodes;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.engine.decision.Effect.EndSession;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.decision.SecretFiller;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry.NodeForgotten;
import io.weft.engine.state.Entry.NodeJoined;
import io.weft.engine.state.Entry.NodeLost;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.engine.state.Volume;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Keeps the cluster's membership. It admits a node that joins, reconciles the node's containers
 * with the state, and declares a silent node lost.
 */
public final class NodeTracker {
  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Lifecycle lifecycle;
  private final Consumer<Container> beforeEnd;

  /**
   * {@code beforeEnd} gets each container that ends on a node, while the container is still live.
   */
  public NodeTracker(
      Ledger ledger, NodeLiveness liveness, Lifecycle lifecycle, Consumer<Container> beforeEnd) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
    this.beforeEnd = beforeEnd;
  }

  /**
   * Opens a node's session. Apply the events that the node reports next, and then {@link
   * #reconcile}.
   */
  public void join(NodeProfile profile, long nowMillis) {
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
          .recordClusterEvent(
              node, "joined", node + " joined with " + profile.capacity(), nowMillis);
      lifecycle.notifyMastersOfNode(state.node(node));
    }
    liveness.openSession(node);
    liveness.serviceApps().onJoin(node);
  }

  /**
   * Declares the nodes lost that have been silent for too long, and forgets those lost long ago
   * that have no volume.
   */
  public void tick(long elapsedMillis, long nowMillis) {
    liveness.serviceApps().tick(nowMillis);
    liveness.launchFailures().tick(nowMillis);
    liveness.tick(elapsedMillis).forEach(node -> declareLost(node, nowMillis));
    for (Node node : List.copyOf(state.nodes())) {
      Long lostAtMillis = node.lostAtMillis();
      if (lostAtMillis != null
          && !node.isDraining()
          && state.volumes().on(node.id()).stream().allMatch(Volume::deleted)
          && nowMillis - lostAtMillis > EngineLimits.LOST_NODE_RETENTION.toMillis()) {
        ledger.record(new NodeForgotten(node.id()));
        ledger.nodeChanged(node.id());
      }
    }
  }

  /** Finds a node that an administrator names. */
  public static Node named(ClusterState state, String id) {
    return state
        .findNode(id)
        .orElseThrow(
            () -> Refusal.notFound("there is no node '" + id + "'; 'weft nodes' lists them"));
  }

  /** Declares a node lost without its grace, or refuses if that is not safe yet. */
  public void expire(Node node, long nowMillis) {
    String id = node.id();
    if (node.isLost()) {
      return;
    }
    if (liveness.isInTouch(id)) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s is in touch, and would only join again; empty it with 'weft nodes drain %1$s --wait', stop its NodeManager, and then forget it"
              .formatted(id));
    }
    boolean leased =
        state.heldOn(node).stream()
            .flatMap(container -> state.launchOf(container).stream())
            .map(Launch::serving)
            .anyMatch(serving -> serving != null && serving.atMostOne());
    long waitMillis = liveness.millisUntilRemovable(id, leased);
    if (waitMillis > 0) {
      Duration wait = Duration.ofSeconds((waitMillis + 999) / 1000);
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "%s %s; it can be forgotten in %s"
              .formatted(
                  id,
                  leased ? "may still run an at-most-one instance" : "may be about to join",
                  Durations.format(wait)),
          wait);
    }
    liveness.remove(id);
    declareLost(id, nowMillis);
  }

  /** Takes a lost node off the list, together with its drain. */
  public void forget(Caller caller, String id, long nowMillis) {
    ledger.record(new NodeForgotten(id));
    ledger.nodeChanged(id);
    ledger.events().recordClusterAction(caller, "forgotten", id, id + " was forgotten", nowMillis);
  }

  /** Ends a live container whose node has reported its exit. */
  public void onContainerEnded(Container container, Exit reported, long nowMillis) {
    end(
        container,
        reported.succeeded() ? reported : reviewFailure(container, reported, nowMillis),
        nowMillis);
  }

  /**
   * Compares the containers that a joining node has reported with the state, and repeats every
   * order that an earlier session may have dropped.
   */
  public void reconcile(String node, Set<ContainerId> reported, long nowMillis) {
    for (Container container : state.heldOn(state.node(node))) {
      boolean wanted = container.stopCause() == null && !state.app(container.app()).hasEnded();
      if (reported.contains(container.id())) {
        if (wanted) {
          lifecycle.orderExtension(container);
        } else {
          lifecycle.orderStop(container);
        }
      } else if (container.state() == ContainerState.RUNNING) {
        lose(container, "was gone when the NodeManager of " + node + " came back", nowMillis);
      } else if (wanted) {
        startIfStillSuited(container, nowMillis);
      } else {
        end(container, Lifecycle.KILLED_BEFORE_START, nowMillis);
      }
    }
  }

  private void startIfStillSuited(Container container, long nowMillis) {
    Node node = state.node(container.node());
    String lack =
        node.understands(state.app(container.app()))
            ? NodeNeeds.of(state, container).lackOf(node.profile().abilities()).orElse(null)
            : "came back at a lower feature level";
    if (lack == null) {
      lifecycle.orderStart(container);
    } else {
      lose(container, "could not start, since " + node.id() + " " + lack, nowMillis);
    }
  }

  private void declareLost(String id, long nowMillis) {
    ledger.record(new NodeLost(id, nowMillis));
    Node node = state.node(id);
    liveness.health().onNodeLost(id);
    liveness.launchFailures().clear(id);
    String containers = EventRecorder.containers(node.containers().size());
    ledger.events().recordClusterEvent(id, "lost", id + " was lost with " + containers, nowMillis);
    ledger.nodeChanged(id);
    ledger.emit(new EndSession(id));
    lifecycle.notifyMastersOfNode(node);
    state
        .heldOn(node)
        .forEach(container -> lose(container, "was lost with its node " + id, nowMillis));
  }

  /**
   * Returns the exit to record for a failure. Its message hides the launch's secrets, because
   * anyone may read an app's last message. The engine also decides whether the failure is excused:
   * a node only proposes that.
   */
  private Exit reviewFailure(Container container, Exit reported, long nowMillis) {
    String message = SecretFiller.shownMessage(state, container, reported);
    if (reported.cause() == ExitCause.TIMED_OUT && missedAnExtension(container, reported)) {
      return new Exit(
          reported.cause(),
          reported.code(),
          message + ", before its node had learned of the longer limit",
          reported.usage(),
          reported.saved(),
          true,
          reported.item());
    }
    Exit proposed =
        new Exit(
            reported.cause(), reported.code(), message, reported.usage(), null, reported.excused());
    boolean excused =
        reported.cause() == ExitCause.LAUNCH_FAILED
            && container.pid() == null
            && liveness
                .launchFailures()
                .onLaunchFailed(container, proposed, liveness::takesWork, nowMillis);
    return new Exit(
        reported.cause(),
        reported.isForOtherPlatform() ? Exit.CODE_CANNOT_RUN : reported.code(),
        message,
        reported.usage(),
        reported.saved(),
        excused,
        reported.item());
  }

  /** Whether the process ran for less than its limit as it is now, by its node's own clock. */
  private boolean missedAnExtension(Container container, Exit exit) {
    App app = state.app(container.app());
    return app.extended() != null
        && state
            .launchOf(container)
            .flatMap(app::timeLimitOf)
            .filter(limit -> exit.usage().runMillis() < limit.toMillis())
            .isPresent();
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

  /** Ends a live container, also one that the engine has not let its node start. */
  public void end(Container container, Exit exit, long nowMillis) {
    beforeEnd.accept(container);
    liveness.health().onContainerEnded(container);
    lifecycle.containerEnded(container, exit, nowMillis);
  }
}
