package io.weft.engine.nodes;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Node;
import io.weft.protocol.master.MasterEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Empties nodes, and at once those that are unhealthy and ask for it. Masters move their services
 * in good time; what is left at the deadline is stopped.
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

  /** Sets a node's deadline, or with none, lets it take work again. */
  public Node setDeadline(String id, @Nullable Long byMillis) {

    Node node =
        state
            .findNode(id)
            .orElseThrow(
                () -> Refusal.notFound("there is no node '" + id + "'; 'weft nodes' lists them"));
    ledger.record(new Entry.DrainChanged(id, byMillis));
    liveness.launchFailures().clear(id);
    ledger.nodeChanged(id);
    lifecycle.notifyMastersOfNode(node);
    MasterEvent news = draining(state);
    state.appIndex().unsettled().stream()
        .filter(app -> app.spec().hasServices())
        .forEach(app -> lifecycle.notifyMaster(app, news));
    return node;
  }

  /** A master recovers in milliseconds, so it moves as soon as there is somewhere to go. */
  public void tick(long nowMillis) {
    List<Node> draining =
        state.nodes().stream()
            .filter(node -> node.isDraining() || liveness.health().evicts(node.id()))
            .toList();
    boolean mastersCanMove =
        !draining.isEmpty() && state.nodes().stream().anyMatch(liveness::takesWork);
    for (Node node : draining) {
      boolean overdue =
          liveness.health().evicts(node.id())
              || nowMillis >= requireNonNull(node.drainDeadlineMillis());
      for (Container container : state.heldOn(node)) {
        if (overdue || (container.task() == null && mastersCanMove)) {
          lifecycle.stop(container, ExitCause.DRAINED);
        }
      }
    }
  }

  public static MasterEvent.Draining draining(ClusterState state) {
    return new MasterEvent.Draining(
        state.nodes().stream().filter(Node::isDraining).map(Node::id).toList());
  }
}
