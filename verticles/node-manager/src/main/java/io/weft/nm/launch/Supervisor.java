package io.weft.nm.launch;

import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Recognises a container's supervisor and its helpers, including those that an earlier NodeManager
 * started. Pids are reused, and a zombie counts as alive, so the command line has to name the
 * container.
 *
 * @param title the path of the status file, as it was at the launch
 */
record Supervisor(String title) {
  private static final long LONGEST_PAUSE_MICROS = 2_000_000;

  /** The supervisor or helper with this pid, if it still runs. */
  Optional<ProcessHandle> find(@Nullable Long pid) {
    return Optional.ofNullable(pid)
        .flatMap(ProcessHandle::of)
        .filter(
            process ->
                process.info().commandLine().filter(line -> line.contains(title)).isPresent());
  }

  /**
   * Waits for a supervisor or a copier to end, after which the logs are complete. Either ends with
   * the container's last process, unless a task has suspended it or an unrelated process holds its
   * pipe. In those cases it is killed after a few seconds.
   */
  void awaitEnd(@Nullable Long pid) {
    Optional<ProcessHandle> copier = find(pid);
    for (long pauseMicros = 250;
        copier.isPresent() && pauseMicros < LONGEST_PAUSE_MICROS;
        pauseMicros *= 2) {
      LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(pauseMicros));
      copier = find(pid);
    }
    copier.ifPresent(ProcessHandle::destroyForcibly);
  }
}
