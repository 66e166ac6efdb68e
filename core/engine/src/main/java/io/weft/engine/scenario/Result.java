package io.weft.engine.scenario;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The outcome of a scenario. Its JSON has the form of a recorded case's {@code expected}. */
public sealed interface Result {
  /** The queue file was refused. */
  record ConfigError(boolean configError, @JsonIgnore String reason) implements Result {}

  /** What each app and each queue got, by name. */
  record Granted(
      Map<String, AppResult> apps,
      Map<String, QueueResult> queues,
      @JsonIgnore List<String> warnings)
      implements Result {}

  /**
   * What one app got. {@code queue} is null if the app was rejected, and {@code reason} says why it
   * got no more.
   */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record AppResult(
      @Nullable String queue,
      @Nullable Boolean rejected,
      int containers,
      @Nullable Boolean requestRejected,
      @JsonIgnore String reason) {}

  /** What one queue holds, including the queues below it. */
  record QueueResult(int containers, long memoryMb, long vcores) {}
}
