package io.weft.api;

import java.util.Locale;

/** Why a container ended. An exit code alone cannot tell: a process may exit 137 by itself. */
public enum ExitCause {
  /** The process ended by itself, with any code. */
  EXITED,
  OUT_OF_MEMORY,
  TIMED_OUT,
  KILLED,
  /** The container's resources were needed for a queue that had less than its share. */
  PREEMPTED,
  /** The container was stopped because its node was being drained. */
  DRAINED,
  NODE_LOST,
  LAUNCH_FAILED,
  /** A service's instance was stopped as planned, so that another instance could take its place. */
  REPLACED,
  /**
   * A service's instance was stopped as planned, because its owner wants fewer instances or none.
   */
  SCALED_DOWN,
  /** The process succeeded, but its outputs exceed {@code maxUpload} or the owner's quota. */
  OUTPUT_REFUSED,
  /** The node's disk was almost full, and the container's owner was using the most space on it. */
  OUT_OF_DISK,
  /** The task was stopped, because the rest of its standard input could not come. */
  INPUT_LOST;

  /** Whether the container was stopped for an update, a change of the instance count or a drain. */
  public boolean isPlanned() {
    return this == REPLACED || this == SCALED_DOWN || this == DRAINED;
  }

  /** Whether the cluster ended the container, through no fault of the task in it. */
  public boolean isClustersDoing() {
    return this == PREEMPTED || this == DRAINED || this == NODE_LOST;
  }

  /** The spelling in JSON and on the command line, such as {@code out-of-memory}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
