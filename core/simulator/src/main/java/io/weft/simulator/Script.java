package io.weft.simulator;

import io.vertx.core.json.JsonObject;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.engine.apps.SubmitRequest;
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
  /** A service's process stays, and a task's does what {@link #command} says. */
  static final Script RANDOM =
      new Script(
          (task, launch) ->
              launch.serving() != null
                  ? MasterSimulation.TaskRun.UNTIL_STOPPED
                  : new MasterSimulation.TaskRun(
                      Duration.ofMillis(Long.parseLong(launch.command().get(0))),
                      exitCodeOf(task, launch)),
          new JsonObject(),
          null,
          0);

  /**
   * The last task of its group fails in so many attempts from the first. All others succeed, and
   * every second command has outputs.
   */
  static Launch command(int millis, int failingAttempts) {
    Launch launch = Launch.of(Integer.toString(millis), Integer.toString(failingAttempts));
    return millis % 2 == 0 ? launch.withOutputs("out") : launch;
  }

  static int failingAttempts(Launch launch) {
    return Integer.parseInt(launch.command().get(1));
  }

  private static int exitCodeOf(Task task, Launch launch) {
    return task.index() == task.count() - 1 && task.attempt() <= failingAttempts(launch) ? 3 : 0;
  }
}
