package io.weft.nm.files;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.cluster.host.DiskTask;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/**
 * Threads for slow work, of which each user gets only a few at a time. So one user's large files or
 * silent servers hold up nobody else. Use it on the node's context.
 */
public final class PerUserWorkers {
  /** How many users can have all their threads before one waits for another. */
  private static final int USERS = 8;

  private final WorkerExecutor workers;
  private final PerUserLimiter limiter;

  public PerUserWorkers(Vertx vertx, String name, int threadsPerUser) {
    this.workers =
        vertx.createSharedWorkerExecutor(name, USERS * threadsPerUser, 2, TimeUnit.HOURS);
    this.limiter = new PerUserLimiter(threadsPerUser);
  }

  public Future<Void> run(String user, DiskTask task) {
    return limiter.run(user, () -> task.runOn(workers));
  }

  public <T> Future<T> call(String user, Callable<T> work) {
    return limiter.run(user, () -> workers.executeBlocking(work, false));
  }
}
