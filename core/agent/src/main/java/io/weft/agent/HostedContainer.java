package io.weft.agent;

import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A container on this node, from its start order until the ResourceManager says to forget it. */
public interface HostedContainer {
  /** The events that tell a new ResourceManager the container's present state. */
  List<NodeEvent> history();

  /** Stops the container. If {@code grace} is null, the container's own grace applies. */
  void stop(@Nullable Duration grace);

  /** Lets the container run for this long from its start, unless it may already run longer. */
  default void extend(Duration timeout) {}

  /** Called each time that the node has joined. */
  default void reconnected() {}
}
