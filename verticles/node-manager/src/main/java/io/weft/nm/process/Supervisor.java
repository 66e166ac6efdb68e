package io.weft.nm.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.cluster.Disk;
import io.weft.cluster.Programs;
import io.weft.protocol.LogStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts {@code supervisor.sh}, and recognises its processes, also an earlier NodeManager's. */
final class Supervisor {
  /** A session of its own keeps a terminal's signals away. macOS has no such command. */
  private static final Optional<Path> SETSID = Programs.find("setsid");

  /** Every spawn in this JVM shares the read lock. */
  private static final ReadWriteLock SPAWNING = new ReentrantReadWriteLock();

  private static final long LONGEST_COPY_PAUSE_MICROS = 2_000_000;

  private Supervisor() {}

  /** Replaces the script atomically, since running shells go on reading the old file. */
  static void install(NodeFolder folder) throws IOException {
    try (InputStream script =
        requireNonNull(Supervisor.class.getResourceAsStream("supervisor.sh"))) {
      Disk.replace(folder.supervisorScript(), script.readAllBytes());
    }
  }

  /** Returns once the process has entered its cgroups or has failed to. */
  static Process spawn(
      NodeFolder folder,
      ContainerId id,
      Occupant occupant,
      List<Path> attachFiles,
      List<String> command,
      Map<String, String> env,
      @Nullable Duration lease)
      throws IOException {
    List<String> line = new ArrayList<>();
    SETSID.ifPresent(setsid -> line.add(setsid.toString()));
    line.add("/bin/sh");
    Stream.of(
            folder.supervisorScript(),
            folder.status(id),
            folder.log(occupant.app(), id, LogStream.STDOUT).path(),
            folder.log(occupant.app(), id, LogStream.STDERR).path())
        .forEach(path -> line.add(path.toString()));
    attachFiles.forEach(path -> line.add(path.toString()));
    line.add("--");
    line.addAll(command);

    ProcessBuilder builder =
        new ProcessBuilder(line).directory(folder.workDir(id).toFile()).redirectErrorStream(true);
    Map<String, String> carried = builder.environment();
    carried.clear();
    env.forEach((name, value) -> carried.put("_weft_env_" + carried.size(), name + "=" + value));
    if (lease != null) {
      carried.put("_weft_lease", BigDecimal.valueOf(lease.toMillis(), 3).toPlainString());
    }
    if (occupant.account() != null) {
      carried.put("_weft_drop", String.join(" ", occupant.account().prefix()));
    }
    Process supervisor;
    SPAWNING.readLock().lock();
    try {
      supervisor = builder.redirectInput(new File("/dev/null")).start();
    } finally {
      SPAWNING.readLock().unlock();
    }
    try (BufferedReader ready = supervisor.inputReader(UTF_8)) {
      ready.readLine();
    }
    return supervisor;
  }

  /**
   * A child holds all that this JVM has open until its spawn is complete. A file that was being
   * written meanwhile cannot be run until then: the kernel calls it busy.
   */
  @SuppressWarnings("LockNotBeforeTry") // Getting the lock is all that there is to do.
  static void awaitSpawnsInProgress() {
    SPAWNING.writeLock().lock();
    SPAWNING.writeLock().unlock();
  }

  /**
   * Returns once the logs are whole. The copiers end when the container's last process has, unless
   * they were stopped, or a stranger holds their pipe; after a few seconds they are killed.
   */
  static void finishLogs(List<Long> copierPids, NodeFolder folder, ContainerId id) {
    for (long pid : copierPids) {
      Optional<ProcessHandle> copier = find(pid, folder, id);
      for (long pauseMicros = 250;
          copier.isPresent() && pauseMicros < LONGEST_COPY_PAUSE_MICROS;
          pauseMicros *= 2) {
        LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(pauseMicros));
        copier = find(pid, folder, id);
      }
      copier.ifPresent(Supervisor::dismissHelper);
    }
  }

  /** With the {@code sleep} or {@code cat} that it waits for. */
  static void dismissHelper(ProcessHandle helper) {
    List<ProcessHandle> children = helper.children().toList();
    helper.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  /** The container's supervisor or helper with this pid, if it still runs. */
  static Optional<ProcessHandle> find(long pid, NodeFolder folder, ContainerId id) {
    return ProcessHandle.of(pid).filter(process -> isRunning(process, folder, id));
  }

  /**
   * Pids are reused, and a zombie counts as alive, so the command line has to name the container.
   */
  static boolean isRunning(ProcessHandle process, NodeFolder folder, ContainerId id) {
    return process
        .info()
        .commandLine()
        .filter(line -> line.contains(folder.status(id).toString()))
        .isPresent();
  }
}
