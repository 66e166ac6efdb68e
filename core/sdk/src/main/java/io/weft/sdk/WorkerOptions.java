package io.weft.sdk;

import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import java.time.Duration;

/** How a {@link WorkerPool} is made. */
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

  /** {@code name} is that of the workers' tasks, and {@code worker} runs a {@link PoolWorker}. */
  public WorkerOptions(String name, Launch worker) {
    this.name = name;
    this.worker = worker;
  }

  /** From none to one by default. */
  public WorkerOptions workers(int least, int most) {
    require(
        least >= 0 && least <= most && most >= 1 && most <= ServiceSpec.MAX_INSTANCES,
        "a pool has from 0 to "
            + ServiceSpec.MAX_INSTANCES
            + " workers, and at most no fewer than at least");
    min = least;
    max = most;
    return this;
  }

  public WorkerOptions size(Resources each) {
    size = each;
    return this;
  }

  public WorkerOptions placement(Placement where) {
    placement = where;
    return this;
  }

  /** How many one worker has at once: 1 by default. More hide the round trip of short tasks. */
  public WorkerOptions tasksPerWorker(int count) {
    require(count >= 1, "a worker takes at least 1 task");
    tasksPerWorker = count;
    return this;
  }

  /** How long a worker that is not needed stays: 30 s by default. */
  public WorkerOptions idleTimeout(Duration time) {
    idleTimeout = time;
    return this;
  }

  /**
   * How long a task may take before its worker counts as hung, and is replaced: an hour by default.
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
