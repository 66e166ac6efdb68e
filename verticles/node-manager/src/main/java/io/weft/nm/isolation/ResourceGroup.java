package io.weft.nm.isolation;

import io.weft.api.Resources;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds the processes of one container together, so that they can be limited, measured and killed.
 */
public interface ResourceGroup {
  /** What the processes use. Once they have all ended, the peak and the totals remain. */
  record Sample(long memoryBytes, long peakMemoryBytes, long cpuMillis, boolean outOfMemory) {}

  /** The limits to apply. Memory and cpus come from {@code size}. */
  record Limits(Resources size, boolean cpuCap, int maxProcesses) {
    private static final int KERNELS_MAX_PIDS = 4_194_304;

    /** The supervisor's sentinel is in the cgroup too. */
    int maxPids() {
      return Math.min(KERNELS_MAX_PIDS, maxProcesses + 1);
    }
  }

  /**
   * Creates a fresh group. In a reused cgroup, one container's leftovers would count against the
   * next container.
   */
  void create(Limits limits) throws IOException;

  /** The files to which a process writes {@code 0} to enter. */
  List<Path> attachFiles();

  /**
   * Names the supervisor, from which the container's processes descend. The supervisor may just
   * have ended.
   */
  default void supervisedBy(long pid) {}

  /** Names a child of the supervisor that does not belong to the container. */
  default void exempt(long helperPid) {}

  List<ProcessHandle> members() throws IOException;

  Sample sample() throws IOException;

  /**
   * Sends SIGKILL to every member, so that none escapes by forking. They may take a moment to go.
   */
  void kill() throws IOException;

  /** Removes the group. Returns false while a member is left. */
  boolean remove() throws IOException;

  /**
   * Kills the members and removes the group. Returns false if a process has not gone within about a
   * second.
   */
  default boolean destroy() throws IOException {
    for (int pauseMillis = 1; pauseMillis < 1000; pauseMillis *= 2) {
      if (remove()) {
        return true;
      }
      kill();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
    }
    return remove();
  }
}
