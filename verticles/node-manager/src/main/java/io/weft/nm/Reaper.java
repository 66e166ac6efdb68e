package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.agent.ReportedStatus;
import io.weft.nm.launch.ContainerProcess;
import io.weft.protocol.document.IoErrors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kills the processes that have survived a container's end, and reports the container as stuck if
 * they do not die.
 */
final class Reaper {
  private static final Logger LOG = LoggerFactory.getLogger(Reaper.class);
  private static final long KILL_RETRY_MILLIS = 1000;

  /** Thousands of processes take a while to die, so only rounds in which none has died count. */
  private static final int FAILED_KILLS_UNTIL_STUCK = 5;

  private final Vertx vertx;
  private final WorkerPools pools;
  private final ReportedStatus status;
  private int fewestSurvivors = Integer.MAX_VALUE;
  private int failedKills;
  private boolean stuck;

  Reaper(Vertx vertx, WorkerPools pools, ReportedStatus status) {
    this.vertx = vertx;
    this.pools = pools;
    this.status = status;
  }

  /**
   * Kills the survivors, and runs {@code finish} once another try may succeed. {@code failure} is
   * the error of the last try, if there was one.
   */
  void killSurvivors(ContainerProcess process, @Nullable Throwable failure, Runnable finish) {
    vertx.setTimer(KILL_RETRY_MILLIS, due -> killAgain(process, failure, finish));
  }

  private void killAgain(ContainerProcess process, @Nullable Throwable failure, Runnable finish) {
    pools
        .stops()
        .executeBlocking(process::killAgain, false)
        .onComplete(
            left -> {
              int survivors = left.succeeded() ? left.result() : fewestSurvivors;
              failedKills = survivors < fewestSurvivors ? 0 : failedKills + 1;
              fewestSurvivors = Math.min(fewestSurvivors, survivors);
              Future<?> reported =
                  !stuck && failedKills >= FAILED_KILLS_UNTIL_STUCK
                      ? reportStuck(process, failure)
                      : Future.succeededFuture();
              reported.onComplete(
                  done -> {
                    if (left.succeeded() && survivors > 0) {
                      killSurvivors(process, failure, finish);
                    } else {
                      finish.run();
                    }
                  });
            });
  }

  private Future<?> reportStuck(ContainerProcess process, @Nullable Throwable failure) {
    stuck = true;
    return (failure == null
            ? pools.stops().executeBlocking(process::describeSurvivors, false)
            : Future.<String>failedFuture(failure))
        .otherwise(cause -> "it cannot be cleaned up: " + IoErrors.describe(cause))
        .onSuccess(
            reason -> {
              LOG.warn("{} is stuck, and keeps its resources: {}", process.id(), reason);
              status.stuck(reason);
            });
  }
}
