package io.weft.nm.launch;

import io.weft.agent.ExitEvidence;
import io.weft.cluster.host.DiskTask;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops the containers of a NodeManager that is not running, in the steps that it would take. */
final class NodeShutdown {
  private static final Logger LOG = LoggerFactory.getLogger(NodeShutdown.class);

  private NodeShutdown() {}

  static void stopAll(List<ContainerProcess> containers, Duration grace) {
    for (ContainerProcess container : containers) {
      attempt(
          container,
          () -> {
            container.condemn(ExitEvidence.interruption("was stopped with its node"));
            container.terminateMain();
          });
    }
    long beganNanos = System.nanoTime();
    List<ContainerProcess> waiting = new ArrayList<>(containers);
    while (!waiting.isEmpty()) {
      pause();
      boolean halfOver = System.nanoTime() - beganNanos >= grace.toNanos() / 2;
      for (ContainerProcess container : List.copyOf(waiting)) {
        if (halfOver || !container.isSupervised()) {
          waiting.remove(container);
          attempt(container, container::terminateOthers);
        }
      }
    }
    for (ContainerProcess container : containers) {
      attempt(container, () -> finish(container, beganNanos + grace.toNanos()));
    }
  }

  private static void finish(ContainerProcess container, long deadlineNanos) throws IOException {
    while (container.hasMembers() && System.nanoTime() - deadlineNanos < 0) {
      pause();
    }
    if (container.finish().isEmpty()) {
      LOG.warn("a process of {} does not die", container.id());
    }
  }

  /** An error about one container must not leave the others running. */
  private static void attempt(ContainerProcess container, DiskTask step) {
    try {
      step.run();
    } catch (IOException | RuntimeException e) {
      LOG.warn("cannot stop {}: {}", container.id(), IoErrors.describe(e));
    }
  }

  private static void pause() {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
  }
}
