package io.weft.cli.client;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Hands an app's updates from the event loop to the command's thread. Updates are merged while that
 * thread is busy, so the mailbox holds at most one report for each container.
 */
final class UpdateMailbox {
  private final Map<ContainerId, ContainerReport> changed = new TreeMap<>();
  private @Nullable AppUpdate latest;
  private @Nullable Refusal failure;

  synchronized void put(AppUpdate update) {
    latest = update;
    update.containers().forEach(container -> changed.put(container.id(), container));
    notifyAll();
  }

  synchronized void fail(Throwable cause) {
    failure = IoErrors.asRefusal(cause);
    notifyAll();
  }

  /**
   * Returns all updates that have arrived, or nothing after the timeout. A failure is thrown only
   * once the updates before it have been taken.
   */
  synchronized Optional<AppUpdate> take(Duration timeout) throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (latest == null) {
      long leftNanos = deadline - System.nanoTime();
      if (failure != null) {
        throw failure;
      }
      if (leftNanos <= 0) {
        return Optional.empty();
      }
      TimeUnit.NANOSECONDS.timedWait(this, leftNanos);
    }
    AppUpdate merged = new AppUpdate(latest.app(), List.copyOf(changed.values()), latest.last());
    latest = null;
    changed.clear();
    return Optional.of(merged);
  }
}
