package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.cluster.host.FolderLock;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A daemon that a local cluster runs in a process of its own, with {@code weft start}. The daemon
 * logs to a file beside its settings.
 */
final class DaemonProcess implements AutoCloseable {
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

  private final Process process;
  private final Path log;

  private DaemonProcess(Process process, Path log) {
    this.process = process;
    this.log = log;
  }

  static DaemonProcess spawn(String kind, Path settings) throws IOException {
    Path log = settings.resolveSibling(settings.getFileName().toString().replace(".yaml", ".log"));
    String launcher = Installation.launcher().toString();
    ProcessBuilder builder =
        new ProcessBuilder(launcher, "start", kind, "--config", settings.toString());
    return new DaemonProcess(
        builder.redirectInput(new File("/dev/null")).redirectError(log.toFile()).start(), log);
  }

  /** Stops the other processes that hold these data folders, all at once. */
  static void stopHoldersOf(List<Path> dataDirs) throws IOException {
    for (Path dataDir : dataDirs) {
      otherHolder(dataDir).ifPresent(ProcessHandle::destroy);
    }
    long killAt = System.nanoTime() + STOP_TIMEOUT.toNanos();
    for (Path dataDir : dataDirs) {
      // Poll the lock: ProcessHandle.onExit lags by seconds for a process that is not our child.
      while (otherHolder(dataDir).isPresent()
          && System.nanoTime() - killAt < STOP_TIMEOUT.toNanos()) {
        if (System.nanoTime() - killAt > 0) {
          otherHolder(dataDir).ifPresent(ProcessHandle::destroyForcibly);
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
      }
    }
  }

  /** Waits for the line that a daemon prints when it is ready, or reports why it exited. */
  void awaitReady() {
    try {
      if (process.inputReader(UTF_8).lines().noneMatch(line -> line.startsWith("ready "))) {
        process.onExit().join();
        List<String> lines = Files.readAllLines(log);
        String reason =
            lines.isEmpty()
                ? "it exited with code " + process.exitValue()
                : lines.get(lines.size() - 1);
        throw Refusal.failed(
            "a daemon did not start: " + reason.replaceFirst("^weft: ", "") + " (see " + log + ")");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().completeOnTimeout(process, STOP_TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
    process.destroyForcibly().onExit().join();
  }

  private static Optional<ProcessHandle> otherHolder(Path dataDir) throws IOException {
    return FolderLock.holder(dataDir).filter(holder -> !holder.equals(ProcessHandle.current()));
  }
}
