package io.weft.nm;

import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The threads for a node's blocking work. Each kind of work has its own pool, so work that hangs
 * holds up only its own kind. Heartbeats and leases need no pool, because they run on the event
 * loop.
 *
 * @param joins stores the epoch, which a node must do to join or rejoin
 * @param stops signals and kills containers, and collects their exits
 * @param samples measures containers, and notices the exits of adopted ones
 * @param launches starts processes, and finds their ports
 * @param files copies and removes files, and calls the node services
 * @param users asks the host for accounts, which may mean asking a directory server
 */
record WorkerPools(
    WorkerExecutor joins,
    WorkerExecutor stops,
    WorkerExecutor samples,
    WorkerExecutor launches,
    WorkerExecutor files,
    WorkerExecutor users) {
  private static final int THREADS = 8;

  /** The pools are closed with the calling verticle. */
  static WorkerPools of(Vertx vertx, String node) {
    return new WorkerPools(
        pool(vertx, "joins-" + node, 1),
        pool(vertx, "stops-" + node, THREADS),
        pool(vertx, "samples-" + node, 1),
        pool(vertx, "launches-" + node, THREADS),
        pool(vertx, "files-" + node, THREADS),
        pool(vertx, "users-" + node, THREADS));
  }

  private static WorkerExecutor pool(Vertx vertx, String name, int threads) {
    return vertx.createSharedWorkerExecutor("weft-node-" + name, threads, 10, TimeUnit.MINUTES);
  }
}
