package io.weft.nm.launch;

import io.weft.agent.ExitEvidence;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the containers that an earlier NodeManager left, to adopt or stop them. Calls block. */
public final class ContainerRecovery {
  private static final Logger LOG = LoggerFactory.getLogger(ContainerRecovery.class);

  private ContainerRecovery() {}

  /** Returns the containers that an earlier NodeManager launched, and removes its leftovers. */
  public static List<ContainerProcess> adoptAll(NodeStore store) throws IOException {
    List<ContainerProcess> adopted = new ArrayList<>();
    store.recover(
        (id, record) -> {
          ContainerProcess process =
              new ContainerProcess(store.folder(), id, record, store.processes());
          boolean launched = process.adopt();
          if (launched) {
            adopted.add(process);
          }
          return launched;
        });
    return adopted;
  }

  /** Stops every container of a NodeManager that is not running, and removes its cgroups. */
  public static void shutDown(Path dataDir, Duration grace) throws IOException {
    try (NodeStore store = NodeStore.open(dataDir, false)) {
      stopAll(adoptAll(store), grace);
    }
  }

  /** Takes the same steps as a running NodeManager does when it stops a container. */
  private static void stopAll(List<ContainerProcess> containers, Duration grace) {
    for (ContainerProcess container : containers) {
      attempt(
          container,
          () -> {
            container.recordStop(ExitEvidence.interruption("was stopped with its node"));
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
