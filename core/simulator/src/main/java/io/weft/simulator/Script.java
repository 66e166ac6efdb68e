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
 * @param tasks says what each container's process does
 * @param config the config of every master
 * @param onlyApp the only app to submit, or null for a random workload
 * @param messageFaults the fraction of messages that go wrong. If it is above 0, there are no other
 *     faults.
 */
record Script(
    BiFunction<Task, Launch, MasterSimulation.TaskRun> tasks,
    JsonObject config,
    @Nullable SubmitRequest onlyApp,
    double messageFaults) {
  /** A service with this program exits with code 1 soon after its start. */
  static final String CRASHING_PROGRAM = "crash-at-start";

  /**
   * The script of a random workload. A service's process runs until it is stopped, and a task's
   * process does what its {@link #command} says.
   */
  static final Script RANDOM =
      new Script(
          (task, launch) ->
              launch.serving() != null
                  ? runOfService(launch)
                  : new MasterSimulation.TaskRun(
                      Duration.ofMillis(Long.parseLong(launch.command().get(0))),
                      exitCodeOf(task, launch)),
          new JsonObject(),
          null,
          0);

  /**
   * A command that runs for {@code millis}. The last task of its group fails in its first {@code
   * failingAttempts} attempts, and all other tasks succeed. A command with even {@code millis} has
   * outputs.
   */
  static Launch command(int millis, int failingAttempts) {
    Launch launch = Launch.of(Integer.toString(millis), Integer.toString(failingAttempts));
    return millis % 2 == 0 ? launch.withOutputs("out") : launch;
  }

  static int failingAttempts(Launch launch) {
    return Integer.parseInt(launch.command().get(1));
  }

  private static MasterSimulation.TaskRun runOfService(Launch launch) {
    return launch.command().contains(CRASHING_PROGRAM)
        ? new MasterSimulation.TaskRun(Duration.ofMillis(1), 1)
        : MasterSimulation.TaskRun.UNTIL_STOPPED;
  }

  private static int exitCodeOf(Task task, Launch launch) {
    return task.index() == task.count() - 1 && task.attempt() <= failingAttempts(launch) ? 3 : 0;
  }
}
