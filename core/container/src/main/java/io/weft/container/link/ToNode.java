package io.weft.container.link;

import io.weft.protocol.MasterCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.Routes;

/** From a container to its NodeManager. */
public sealed interface ToNode {
  /** All that follows is meant for this session, and begins with all that was unanswered. */
  record Resumed(long session) implements ToNode {}

  record Announce(Routes routes) implements ToNode {}

  record Call(DataRequest request) implements ToNode {}

  /** The verticle's {@code start} has completed. Repeated on each new connection. */
  record Deployed() implements ToNode {}

  record FromMaster(long number, MasterCall call) implements ToNode {}

  record Pong() implements ToNode {}

  record Found(long inquiry, InstanceReply finding) implements ToNode {}
}
