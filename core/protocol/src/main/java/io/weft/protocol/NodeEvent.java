package io.weft.protocol;

import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Usage;

/** What a NodeManager tells the ResourceManager. Each is safe to repeat. */
@Tagged
public sealed interface NodeEvent {
  ContainerId container();

  /** The node holds this container but has not started it. Sent only when joining. */
  record Preparing(ContainerId container) implements NodeEvent {}

  record Started(ContainerId container, long pid) implements NodeEvent {}

  /** None of the container's processes is left. The node repeats this until it may forget it. */
  record Ended(ContainerId container, Exit exit) implements NodeEvent {}

  record Sampled(ContainerId container, Usage usage) implements NodeEvent {}

  /** A call that the node relays for the master in one of its containers. */
  record FromMaster(ContainerId container, long number, MasterCall call) implements NodeEvent {}
}
