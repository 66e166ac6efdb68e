package io.weft.protocol;

import io.weft.api.ContainerId;

/** What the ResourceManager tells a NodeManager. Each is safe to repeat. */
@Tagged
public sealed interface NodeOrder {
  ContainerId container();

  record Start(ContainerId container, SignedGrant grant) implements NodeOrder {}

  /** Without grace, the node kills at once: the container's resources are already another's. */
  record Stop(ContainerId container, boolean withGrace) implements NodeOrder {}

  /** The container's exit is in the journal. */
  record Forget(ContainerId container) implements NodeOrder {}

  record ToMaster(ContainerId container, MasterEvent event) implements NodeOrder {}
}
