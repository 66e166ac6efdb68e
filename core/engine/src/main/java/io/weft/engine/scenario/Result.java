package io.weft.engine.scenario;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a scenario came to. Its JSON is that of a recorded case's {@code expected}. */
public sealed interface Result {
  /** The queue file was refused. */
  record ConfigError(boolean configError, @JsonIgnore String reason) implements Result {}

  /** By name. */
  record Granted(
      Map<String, Grants> apps, Map<String, Holding> queues, @JsonIgnore List<String> warnings)
      implements Result {}

  /** One app's. It has no queue if it was rejected, and {@code reason} says why it has no more. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Grants(
      @Nullable String queue,
      @Nullable Boolean rejected,
      int containers,
      @Nullable Boolean requestRejected,
      @JsonIgnore String reason) {}

  /** One queue's, with those below it. */
  record Holding(int containers, long memoryMb, long vcores) {}
}
