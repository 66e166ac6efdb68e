package io.weft.engine.nodes;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.ExitCause;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Node;
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterEvent;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Empties the nodes that an administrator drains. Masters move their services in good time, and
 * whatever is left at the deadline is stopped, but for the proxy. An unhealthy node that asks for
 * eviction is emptied at once.
 */
public final class Drains {
  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Lifecycle lifecycle;

  public Drains(Ledger ledger, NodeLiveness liveness, Lifecycle lifecycle) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
  }

  /** Sets the deadline of a node's drain. With a null deadline, the node takes work again. */
  public Node setDeadline(Caller caller, String id, @Nullable Long byMillis, long nowMillis) {
    Node node = NodeTracker.named(state, id);
    ledger.record(new Entry.DrainChanged(id, byMillis));
    liveness.launchFailures().clear(id);
    ledger.nodeChanged(id);
    lifecycle.notifyMastersOfNode(node);
    notifyMasters();
    if (byMillis == null) {
      ledger.events().recordClusterAction(caller, "resumed", id, id + " was resumed", nowMillis);
    } else {
      String message =
          id
              + " was told to drain within "
              + Durations.format(Duration.ofMillis(byMillis - nowMillis));
      ledger.events().recordClusterAction(caller, "drained", id, message, nowMillis);
    }
    tick(nowMillis);
    return node;
  }

  /**
   * Stops the containers that are overdue. A master recovers in milliseconds, so it is stopped as
   * soon as another node can take it.
   */
  public void tick(long nowMillis) {
    List<Node> draining =
        state.nodes().stream()
            .filter(node -> node.isDraining() || liveness.health().evicts(node.id()))
            .toList();

    for (Node node : draining) {
      boolean overdue =
          liveness.health().evicts(node.id())
              || nowMillis >= requireNonNull(node.drainDeadlineMillis());
      for (Container container : state.heldOn(node)) {
        if (overdue
            ? !state.app(container.app()).isProxy()
            : container.task() == null && canMove(container)) {
          lifecycle.stop(container, ExitCause.DRAINED);
        }
      }
    }
  }

  /** Tells the masters of services which nodes are being drained. */
  public void notifyMasters() {
    MasterEvent news = draining(state);
    state.appIndex().unsettled().stream()
        .filter(app -> app.spec().hasServices())
        .forEach(app -> lifecycle.notifyMaster(app, news));
  }

  private boolean canMove(Container master) {
    NodeNeeds needs = NodeNeeds.ofMaster(state.app(master.app()));
    return state.nodes().stream()
        .anyMatch(node -> liveness.takesWork(node) && needs.areMetBy(node.profile()));
  }

  public static MasterEvent.Draining draining(ClusterState state) {
    return new MasterEvent.Draining(
        state.nodes().stream().filter(Node::isDraining).map(Node::id).toList());
  }
}
