package io.weft.agent;

import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A container on this node, from its start order until the ResourceManager says to forget it. */
public interface HostedContainer {
  /** The events that bring a ResourceManager which knows nothing up to date. */
  List<NodeEvent> history();

  /** With no {@code grace}, it gets its own. */
  void stop(@Nullable Duration grace);

  /** Called each time that the node has joined. */
  default void reconnected() {}
}
