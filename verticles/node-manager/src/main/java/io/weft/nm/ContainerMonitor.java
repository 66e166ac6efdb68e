package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import io.weft.agent.HostedContainer;
import io.weft.cluster.host.DiskTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Samples running containers for live output and usage. The launches and exits of this
 * NodeManager's own containers do not wait for a sample.
 */
final class ContainerMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(ContainerMonitor.class);
  private static final long PERIOD_MILLIS = 100;
  private static final int ROUNDS_PER_MEASUREMENT = 5;

  private final Vertx vertx;
  private final WorkerExecutor workers;
  private final Collection<HostedContainer> containers;
  private long round;
  private boolean scheduled;

  ContainerMonitor(Vertx vertx, WorkerExecutor workers, Collection<HostedContainer> containers) {
    this.vertx = vertx;
    this.workers = workers;
    this.containers = containers;
  }

  /** Call this for each new container. Sampling pauses when no container is left. */
  void wake() {
    if (!scheduled) {
      scheduled = true;
      vertx.setTimer(PERIOD_MILLIS, due -> observeAll().onComplete(done -> scheduleNextRound()));
    }
  }

  private void scheduleNextRound() {
    scheduled = false;
    if (!containers.isEmpty()) {
      wake();
    }
  }

  private Future<Void> observeAll() {
    boolean measure = round++ % ROUNDS_PER_MEASUREMENT == 0;
    List<DiskTask> tasks = new ArrayList<>();
    for (HostedContainer container : containers) {
      if (container instanceof ContainerDriver driver) {
        driver.observe(measure).ifPresent(tasks::add);
      }
    }
    DiskTask all = () -> tasks.forEach(ContainerMonitor::sample);
    return tasks.isEmpty() ? Future.succeededFuture() : all.runOn(workers);
  }

  private static void sample(DiskTask task) {
    try {
      task.run();
    } catch (IOException e) {
      LOG.debug("a container ended while it was sampled", e);
    } catch (RuntimeException e) {
      // The remaining containers must still be sampled, or their exits would go unnoticed.
      LOG.warn("cannot sample a container", e);
    }
  }
}
