package io.weft.control.node;

import io.weft.protocol.session.NodeEvent;
import java.util.List;

/** A container on this node, from its start order until the ResourceManager says to forget it. */
public interface HostedContainer {
  /** The events that bring a ResourceManager which knows nothing up to date. */
  List<NodeEvent> history();

  void stop(boolean withGrace);

  /** Called each time that the node has joined. */
  default void reconnected() {}
}
