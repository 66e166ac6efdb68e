package io.weft.container.link;

import io.weft.protocol.MasterCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Finding;
import io.weft.protocol.bus.Routes;

/** From a container to its NodeManager. */
public sealed interface Up {
  /** All that follows is meant for this session, and begins with all that was unanswered. */
  record Resumed(long session) implements Up {}

  record Announce(Routes routes) implements Up {}

  record Call(DataRequest request) implements Up {}

  /** The verticle's {@code start} has completed. Repeated on each new connection. */
  record Deployed() implements Up {}

  record FromMaster(long number, MasterCall call) implements Up {}

  record Pong() implements Up {}

  record Found(long inquiry, Finding finding) implements Up {}
}
