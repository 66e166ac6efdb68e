package io.weft.sdk;

import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import java.time.Duration;

/**
 * The settings of a {@link WorkerPool}, for {@link MasterVerticle#pool}. Each setter returns this
 * object.
 */
public final class WorkerOptions {
  final String name;
  final Launch worker;
  Resources size = VerticleSpec.DEFAULT_SIZE;
  Placement placement = Placement.ANYWHERE;
  int min;
  int max = 1;
  int tasksPerWorker = 1;
  Duration idleTimeout = Duration.ofSeconds(30);
  Duration taskTimeout = Duration.ofHours(1);

  /**
   * Makes options with the defaults.
   *
   * @param name the task name under which the workers' containers appear
   * @param worker a launch that runs a {@link PoolWorker}; see {@link MasterVerticle#verticle}
   */
  public WorkerOptions(String name, Launch worker) {
    this.name = name;
    this.worker = worker;
  }

  /** Sets the least and the most workers that the pool has. The default is from 0 to 1. */
  public WorkerOptions workers(int least, int most) {
    require(
        least >= 0 && least <= most && most >= 1 && most <= ServiceSpec.MAX_INSTANCES,
        "a pool has from 0 to "
            + ServiceSpec.MAX_INSTANCES
            + " workers, and its maximum is at least 1 and not below its minimum");
    min = least;
    max = most;
    return this;
  }

  /** Sets the size of each worker's container. The default is {@link VerticleSpec#DEFAULT_SIZE}. */
  public WorkerOptions size(Resources each) {
    size = each;
    return this;
  }

  /** Sets where workers may run. The default is anywhere. */
  public WorkerOptions placement(Placement where) {
    placement = where;
    return this;
  }

  /**
   * Sets how many tasks one worker has at once. The default is 1; more hide the round trip of short
   * tasks.
   */
  public WorkerOptions tasksPerWorker(int count) {
    require(count >= 1, "a worker takes at least 1 task");
    tasksPerWorker = count;
    return this;
  }

  /** Sets how long an idle worker stays when the pool does not need it. The default is 30 s. */
  public WorkerOptions idleTimeout(Duration time) {
    idleTimeout = time;
    return this;
  }

  /**
   * Sets how long a task may take before its worker counts as hung, and is replaced. The default is
   * an hour.
   */
  public WorkerOptions taskTimeout(Duration time) {
    require(time.toMillis() > 0, "the timeout must be longer than 0s");
    taskTimeout = time;
    return this;
  }

  private static void require(boolean condition, String problem) {
    if (!condition) {
      throw new IllegalArgumentException(problem);
    }
  }
}
