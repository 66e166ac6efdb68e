package io.weft.protocol.report;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Endpoint;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.api.Usage;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A container.
 *
 * @param role {@code master} or {@code task}
 * @param stuck why the container survives every kill, or null
 * @param item the beginning of a failed task's line of {@code each}, or null
 * @param pull null unless the container waits for its image
 */
public record ContainerReport(
    ContainerId id,
    String role,
    @Nullable Task task,
    String node,
    ContainerState state,
    @Nullable Long pid,
    boolean ready,
    @Nullable String host,
    Map<String, Integer> ports,
    @Nullable Integer exitCode,
    @Nullable ExitCause cause,
    @Nullable String message,
    @Nullable String stuck,
    Resources resources,
    Usage usage,
    long grantedAtMillis,
    @Nullable Long endedAtMillis,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String item,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable PullReport pull) {

  /** Reports a container, with the latest sample of its usage unless it has ended. */
  public static ContainerReport of(
      Container container, Usage sample, @Nullable String stuck, @Nullable PullReport pull) {
    Exit exit = container.exit();
    Endpoint endpoint = container.endpoint();
    return new ContainerReport(
        container.id(),
        container.task() == null ? "master" : "task",
        container.task(),
        container.node(),
        container.state(),
        container.pid(),
        container.isReady(),
        endpoint == null ? null : endpoint.host(),
        endpoint == null ? Map.of() : endpoint.ports(),
        exit == null ? null : exit.code(),
        exit == null ? null : exit.cause(),
        exit == null ? null : exit.messageWithItem(),
        stuck,
        container.resources(),
        exit == null ? sample : exit.usage(),
        container.grantedAtMillis(),
        container.endedAtMillis(),
        exit == null ? null : exit.item(),
        pull);
  }

  public boolean succeeded() {
    return cause == ExitCause.EXITED && Objects.equals(exitCode, 0);
  }
}
