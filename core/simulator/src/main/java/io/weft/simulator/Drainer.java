package io.weft.simulator;

import io.weft.api.AppId;
import io.weft.protocol.Caller;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An operator who drains one node at a time, and resumes it within ten seconds. */
final class Drainer {
  /** No drain reaches its deadline, since its node is resumed long before. */
  private static final long DRAIN_MILLIS = 3_600_000;

  private static final Caller OPERATOR = new Caller("operator", List.of(), Caller.Role.ADMIN);

  private final Workload users;
  private final World world;
  private final Timeline time;
  private @Nullable NodeManagerHost drained;

  Drainer(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
  }

  /** Drains the node of one of an app's instances, unless a drain is under way. */
  void drainAnInstance(AppId app) {
    List<VirtualProcess> instances =
        world.nodes().stream()
            .flatMap(node -> node.running().stream())
            .filter(process -> process.grant.app().equals(app))
            .toList();
    if (drained != null || instances.isEmpty()) {
      return;
    }
    NodeManagerHost node = (NodeManagerHost) world.host(time.oneOf(instances).grant.node());
    time.log(node + " is drained");
    drained = node;
    applyDrain(node);
    time.after(time.random().nextInt(10_000), this::resume);
  }

  /** Ends the drain that is under way, if any. */
  void resume() {
    NodeManagerHost node = drained;
    drained = null;
    if (node != null) {
      time.log(node + " is resumed");
      applyDrain(node);
    }
  }

  /**
   * Drains or resumes a node. A repeated call may arrive late, so the call looks at what is wanted
   * only when it arrives.
   */
  private void applyDrain(NodeManagerHost node) {
    users.call(
        (engine, now) ->
            engine.drain(
                OPERATOR, node.name, node.equals(drained) ? now + DRAIN_MILLIS : null, now),
        (reply, epoch) -> {});
  }
}
