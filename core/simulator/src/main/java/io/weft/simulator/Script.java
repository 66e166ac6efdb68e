package io.weft.simulator;

import io.vertx.core.json.JsonObject;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.engine.SubmitRequest;
import java.time.Duration;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a run's users and processes do.
 *
 * @param config every master's
 * @param onlyApp the one that is submitted, or null for a random workload
 * @param messageFaults the part of all messages that goes wrong in place of any other fault, or 0
 */
record Script(
    BiFunction<Task, Launch, MasterSimulation.TaskRun> tasks,
    JsonObject config,
    @Nullable SubmitRequest onlyApp,
    double messageFaults) {
  /** A command is how many milliseconds it runs, and its exit code. A service's stays. */
  static final Script RANDOM =
      new Script(
          (task, launch) ->
              launch.serving() != null
                  ? MasterSimulation.TaskRun.UNTIL_STOPPED
                  : new MasterSimulation.TaskRun(
                      Duration.ofMillis(Long.parseLong(launch.command().get(0))),
                      Integer.parseInt(launch.command().get(1))),
          new JsonObject(),
          null,
          0);
}
