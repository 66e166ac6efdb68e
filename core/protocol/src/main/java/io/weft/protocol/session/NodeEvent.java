package io.weft.protocol.session;

import io.weft.api.ContainerId;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.Usage;
import io.weft.protocol.MasterCall;
import io.weft.protocol.Tagged;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Routes;
import org.jspecify.annotations.Nullable;

/** What a NodeManager tells the ResourceManager. Each is safe to repeat. */
@Tagged
public sealed interface NodeEvent {
  ContainerId container();

  /** The node holds this container but has not started it. Sent only when joining. */
  record Preparing(ContainerId container) implements NodeEvent {}

  record Started(ContainerId container, long pid, @Nullable Endpoint endpoint)
      implements NodeEvent {}

  record Ready(ContainerId container) implements NodeEvent {}

  /** Sent whole at the start of each session, and answered then with the bus's picture. */
  record Announced(ContainerId container, Routes routes) implements NodeEvent {}

  record DataCalled(ContainerId container, DataRequest request) implements NodeEvent {}

  /** None of the container's processes is left. The node repeats this until it may forget it. */
  record Ended(ContainerId container, Exit exit) implements NodeEvent {}

  record Sampled(ContainerId container, Usage usage) implements NodeEvent {}

  /** A call that the node relays for the master in one of its containers. */
  record FromMaster(ContainerId container, long number, MasterCall call) implements NodeEvent {}
}
