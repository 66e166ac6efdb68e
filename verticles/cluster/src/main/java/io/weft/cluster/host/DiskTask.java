package io.weft.cluster.host;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import java.io.IOException;

/** Blocking work without a result. */
public interface DiskTask {
  void run() throws IOException;

  /**
   * Runs this task in parallel with the executor's other tasks. The future completes on the
   * caller's context.
   */
  default Future<Void> runOn(WorkerExecutor executor) {
    return executor
        .executeBlocking(
            () -> {
              run();
              return true;
            },
            false)
        .mapEmpty();
  }
}
