package io.weft.nm.isolation;

import io.weft.cluster.host.FileOwners;
import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.StreamSupport;

/**
 * Asks systemd for a delegated cgroup, as a process started from a shell has no cgroup of its own.
 * The call moves this running process, whereas {@code systemd-run} would start another process and
 * rewrite its arguments.
 */
final class SystemdScope {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  private SystemdScope() {}

  /** The service or scope that holds this process, on a host that systemd has booted. */
  static Optional<String> currentUnit() throws IOException {
    if (!Files.isDirectory(Path.of("/run/systemd/system"))) {
      return Optional.empty();
    }
    return CgroupMounts.ofThisProcess().systemdGroup().stream()
        .flatMap(group -> StreamSupport.stream(group.spliterator(), false))
        .map(Path::toString)
        .filter(name -> name.endsWith(".service") || name.endsWith(".scope"))
        .reduce((outer, inner) -> inner);
  }

  /** Returns whether this process is now alone in a new scope. */
  static boolean enter() throws IOException {
    if (currentUnit().isEmpty()) {
      return false;
    }
    if (LoginSession.mustStay()) {
      throw new IOException(
          "systemd would end them at logout; run '" + LoginSession.lingerCommand() + "' first");
    }
    String pid = Long.toString(ProcessHandle.current().pid());
    String unit = "weft-" + pid + ".scope";
    List<List<String>> properties =
        List.of(
            List.of("PIDs", "au", "1", pid),
            List.of("Delegate", "b", "true"),
            // The default for all of a scope may be less than one container's own limit.
            List.of("TasksMax", "t", Long.toUnsignedString(-1)),
            List.of("CollectMode", "s", "inactive-or-failed"));

    List<String> call = new ArrayList<>();
    call.add(Programs.named("busctl"));
    call.add(FileOwners.isRoot() ? "--system" : "--user");
    call.addAll(List.of("--timeout=" + TIMEOUT.toSeconds(), "call", "org.freedesktop.systemd1"));
    call.addAll(List.of("/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager"));
    call.addAll(List.of("StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail"));
    call.add(Integer.toString(properties.size()));
    properties.forEach(call::addAll);
    call.add("0");
    if (Programs.run(call, TIMEOUT.multipliedBy(2)).code() != 0) {
      return false;
    }
    // The call only queues a job.
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!Files.readString(Path.of("/proc/self/cgroup")).contains(unit)) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
    }
    return true;
  }
}
