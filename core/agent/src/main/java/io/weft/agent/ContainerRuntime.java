package io.weft.agent;

import io.vertx.core.Future;
import io.weft.api.ContainerId;
import io.weft.protocol.Grant;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;

/** What a node has besides its session: its processes and its disk. */
public interface ContainerRuntime {
  /** The container reports its own progress, a failure to start included. */
  HostedContainer launch(Grant grant, Grant.Command work, String ticket);

  /** Removes what is left of a process that has ended. */
  void forget(ContainerId id);

  /** Fails if the epoch is older than one that the node has accepted. */
  Future<Void> accept(Frame.Welcome welcome);

  /** What a ResourceManager that knows nothing has to hear of the node itself. */
  default List<NodeEvent> nodeStatus() {
    return List.of();
  }

  default void sessionChanged() {}

  /** Takes the orders that are for the app buses, users' masters and node services. */
  default void deliver(NodeOrder order) {}
}
