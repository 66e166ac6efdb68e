package io.weft.container.link;

import io.weft.protocol.MasterEvent;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.protocol.bus.RouteUpdate;

/** From a NodeManager to a container. */
public sealed interface ToContainer {
  /** The node has a new session with the ResourceManager, which knows nothing of earlier ones. */
  record Online(long session) implements ToContainer {}

  record Offline() implements ToContainer {}

  record News(RouteUpdate news) implements ToContainer {}

  record Answer(DataAnswer answer) implements ToContainer {}

  record ToMaster(MasterEvent event) implements ToContainer {}

  record Ping() implements ToContainer {}

  record Stop() implements ToContainer {}

  record Inquire(long number, InstanceRequest inquiry) implements ToContainer {}

  /** Whoever made the inquiry has gone. */
  record Dismiss(long number) implements ToContainer {}
}
