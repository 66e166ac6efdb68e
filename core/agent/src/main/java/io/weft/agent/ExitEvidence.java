package io.weft.agent;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import org.jspecify.annotations.Nullable;

/**
 * What a node knows about a container's end, and the one place that decides the cause of that end.
 * A process may answer a signal with any exit code. So what Weft or the host did to the process
 * comes first, and the code counts only if neither did anything.
 *
 * @param stop the exit that the node chose when it began to stop the container
 * @param leaseLapsed whether the watchdog killed the container
 * @param interrupted whether the host signalled the container's processes, as systemd does to stop
 *     a unit
 * @param outputsInDoubt whether the container has outputs, and the host has been restarted since
 *     its launch
 * @param own the exit that follows from the exit code, or null if the supervisor has recorded no
 *     code
 */
public record ExitEvidence(
    @Nullable Exit stop,
    boolean leaseLapsed,
    boolean interrupted,
    boolean outputsInDoubt,
    @Nullable Exit own) {
  public static final Exit KILLED = Exit.of(ExitCause.KILLED, Exit.CODE_KILLED, "was killed");
  public static final Exit LEASE_LAPSED =
      interruption("was stopped when its node lost touch with the ResourceManager");

  /**
   * An exit that is neither a success nor a failure of the task. The task runs again without using
   * up a retry.
   */
  public static Exit interruption(String message) {
    return Exit.of(ExitCause.NODE_LOST, Exit.CODE_KILLED, message);
  }

  /**
   * Whether a stop that begins now is the cause of the end. The first cause stands, so a process
   * that has exited keeps its code even if its deadline has passed since.
   */
  public boolean isUndecided() {
    return stop == null && !leaseLapsed && !interrupted && own == null;
  }

  /** Decides the exit to report. Call this once the container's supervisor is gone. */
  public Exit judge() {
    if (stop != null) {
      return stop;
    }
    if (leaseLapsed) {
      return LEASE_LAPSED;
    }
    if (interrupted) {
      return interruption("was stopped by its host, as in a shutdown");
    }
    if (own == null) {
      return interruption("was ended along with its supervisor, as when its host goes down");
    }
    if (own.succeeded() && outputsInDoubt) {
      // A host that loses power may keep the exit code and only a part of the files.
      return interruption("had finished, but its host went down before its outputs were uploaded");
    }
    return own;
  }
}
