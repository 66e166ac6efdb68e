package io.weft.container.link;

import io.weft.protocol.TypeName;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.proxy.ProxyStatus;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.ProxyTraffic;
import org.jspecify.annotations.Nullable;

/**
 * A message from a container to its NodeManager. As with {@link ToContainer}, the names must not
 * change.
 */
public sealed interface ToNode {
  /** The messages that follow are meant for this session, and begin with all unanswered calls. */
  record Resumed(long session) implements ToNode {}

  record Announce(Routes routes, @Nullable Interest interest) implements ToNode {}

  record Call(DataRequest request) implements ToNode {}

  /** The verticle's {@code start} has completed. Repeated on each new connection. */
  record Deployed() implements ToNode {}

  record FromMaster(long number, MasterCall call) implements ToNode {}

  record FromProxy(ProxyStatus status) implements ToNode {}

  record ProxyMeasured(ProxyTraffic traffic) implements ToNode {}

  record BusMeasured(BusTraffic traffic) implements ToNode {}

  record Pong() implements ToNode {}

  /** A reply to the {@link ToContainer.UserRequest} whose number is {@code inquiry}. */
  @TypeName("Found")
  record Reply(long inquiry, InstanceReply finding) implements ToNode {}
}
