package io.weft.engine.alerts;

import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Node;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.alerts.PostResult;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Chooses the node that posts a user's alert: one on which the app's containers could run. */
final class SendingNodes {
  static final PostResult NONE =
      PostResult.temporary("no node on which its containers could run is in touch");

  private final ClusterState state;
  private final NodeLiveness liveness;
  private int turn;

  SendingNodes(ClusterState state, NodeLiveness liveness) {
    this.state = state;
    this.liveness = liveness;
  }

  boolean isInTouch(String node) {
    return liveness.isInTouch(node);
  }

  /** Whether some nodes have yet to find this ResourceManager. */
  boolean areJoining() {
    return liveness.awaitsNodes();
  }

  /**
   * The nodes take turns. A retry avoids the node of the last try, whose network may be at fault.
   * An unhealthy node is the last resort, since a lone node's full disk may be what the alert is
   * about.
   */
  Optional<String> choose(Delivery delivery, @Nullable String lastNode) {
    List<Node> able = state.nodes().stream().filter(node -> canPost(node, delivery)).toList();
    List<Node> best =
        preferring(preferring(able, liveness::takesWork), node -> !node.id().equals(lastNode));
    return best.isEmpty()
        ? Optional.empty()
        : Optional.of(best.get(Math.floorMod(turn++, best.size())).id());
  }

  private boolean canPost(Node node, Delivery delivery) {
    return liveness.isInTouch(node.id())
        && !node.isDraining()
        && node.profile().version().featureLevel() >= FeatureLevel.ALERTS
        && node.profile().abilities().takesWorkOf(delivery.owner())
        && delivery.labels().stream().anyMatch(node.profile().labels()::containsAll);
  }

  private static List<Node> preferring(List<Node> nodes, Predicate<Node> isBetter) {
    List<Node> better = nodes.stream().filter(isBetter).toList();
    return better.isEmpty() ? nodes : better;
  }
}
