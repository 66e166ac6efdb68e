package io.weft.container.link;

import io.weft.protocol.TypeName;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.proxy.ProxyUpdate;

/**
 * A message from a NodeManager to a container. A container outlives an upgrade of its NodeManager,
 * so the names on the wire must not change: see {@link TypeName}.
 */
public sealed interface ToContainer {
  /** The node has a new session with the ResourceManager, which knows nothing of earlier ones. */
  record Online(long session) implements ToContainer {}

  record Offline() implements ToContainer {}

  @TypeName("News")
  record UpdateRoutes(RouteUpdate news) implements ToContainer {}

  record Answer(DataAnswer answer) implements ToContainer {}

  record ToMaster(MasterEvent event) implements ToContainer {}

  record UpdateProxy(ProxyUpdate update) implements ToContainer {}

  record Ping() implements ToContainer {}

  record Stop() implements ToContainer {}

  /** A user's request, which the container answers with {@link ToNode.Reply}. */
  @TypeName("Inquire")
  record UserRequest(long number, InstanceRequest inquiry) implements ToContainer {}

  /** The user who made the request with this number has gone. */
  @TypeName("Dismiss")
  record CancelRequest(long number) implements ToContainer {}
}
