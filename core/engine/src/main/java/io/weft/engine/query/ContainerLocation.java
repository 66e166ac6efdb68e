package io.weft.engine.query;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.ClusterState;
import java.util.Optional;

/** A container, and the URL under which its node serves it. */
public record ContainerLocation(ContainerId container, String url) {
  /** A container has no location if its node is lost. */
  public static Optional<ContainerLocation> of(Container container, ClusterState state) {
    return state
        .findNode(container.node())
        .filter(node -> !node.isLost())
        .map(
            node ->
                new ContainerLocation(container.id(), node.profile().url() + "/" + container.id()));
  }
}
