package io.weft.nm.isolation;

import io.weft.cluster.Owners;
import io.weft.cluster.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Asks systemd for a delegated cgroup, as a process started from a shell has none of its own. It
 * moves this running process, where {@code systemd-run} would start another and rewrite its
 * arguments.
 */
final class SystemdScope {
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private SystemdScope() {}

  /** Returns whether this process is now alone in a new scope. */
  static boolean enter() throws IOException {
    if (!Files.isDirectory(Path.of("/run/systemd/system"))) {
      return false;
    }
    String pid = Long.toString(ProcessHandle.current().pid());
    String unit = "weft-" + pid + ".scope";

    List<String> call =
        new ArrayList<>(
            List.of(
                Programs.named("busctl"),
                Owners.isRoot() ? "--system" : "--user",
                "--timeout=" + PATIENCE.toSeconds(),
                "call"));
    call.addAll(
        List.of(
            "org.freedesktop.systemd1",
            "/org/freedesktop/systemd1",
            "org.freedesktop.systemd1.Manager"));
    call.addAll(List.of("StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "3"));
    call.addAll(
        List.of(
            "PIDs",
            "au",
            "1",
            pid,
            "Delegate",
            "b",
            "true",
            "CollectMode",
            "s",
            "inactive-or-failed",
            "0"));
    if (Programs.run(call, PATIENCE.multipliedBy(2)).code() != 0) {
      return false;
    }
    // The call only queues a job.
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!Files.readString(Path.of("/proc/self/cgroup")).contains(unit)) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    return true;
  }
}
