package io.weft.engine.query;

import io.weft.api.Container;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.ClusterState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a container's logs may be.
 *
 * @param bundles the collected bundles that may hold them
 * @param onNode where its node serves them until they are collected, unless that node is lost
 * @param removal why logs of its app were last removed, if the container has ended
 */
public record LogLocation(
    Container container,
    List<String> bundles,
    @Nullable ContainerLocation onNode,
    AppLogs.@Nullable Removal removal) {
  public static LogLocation of(Container container, ClusterState state) {
    AppLogs logs = state.app(container.app()).logs();
    return new LogLocation(
        container,
        logs.bundles().stream()
            .filter(bundle -> bundle.mayHold(container))
            .map(AppLogs.Bundle::sha256)
            .toList(),
        ContainerLocation.of(container, state).orElse(null),
        container.exit() == null ? null : logs.removal());
  }
}
