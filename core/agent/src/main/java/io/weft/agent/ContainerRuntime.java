package io.weft.agent;

import io.vertx.core.Future;
import io.weft.api.ContainerId;
import io.weft.protocol.Grant;
import io.weft.protocol.alerts.AlertSender;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;

/**
 * Runs containers and posts alerts for a {@link NodeAgent}. A real node uses processes and its
 * disk, and the simulator uses virtual ones.
 */
public interface ContainerRuntime extends AlertSender {
  /** Starts a container. The container reports its own progress, including a failure to start. */
  HostedContainer launch(Grant grant, Grant.Command work, String ticket);

  /** Starts the node's proxy, which reports its progress like any container. */
  HostedContainer launchProxy(Grant grant);

  /** Removes the files of a container that has ended. */
  void forget(ContainerId id);

  /** Stores the epoch of a new session. Fails if the node has already accepted a later epoch. */
  Future<Void> accept(Frame.Welcome welcome);

  /** The events that tell a new ResourceManager about the node itself, such as its health. */
  default List<NodeEvent> nodeStatus() {
    return List.of();
  }

  default void sessionChanged() {}

  /** Handles the orders that are meant for app buses, users' masters and node services. */
  default void deliver(NodeOrder order) {}
}
