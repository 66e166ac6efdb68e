package io.weft.api;

import java.util.Locale;

/** Why a container ended. An exit code alone cannot tell: a process may exit 137 by itself. */
public enum ExitCause {
  /** The process ended by itself, with any code. */
  EXITED,
  OUT_OF_MEMORY,
  TIMED_OUT,
  KILLED,
  /** Its room was needed for a queue that had less than its share. */
  PREEMPTED,
  /** It was stopped because its node was being drained. */
  DRAINED,
  NODE_LOST,
  LAUNCH_FAILED;

  /** Whether the cluster ended it, through no fault of the work in it. */
  public boolean isClustersDoing() {
    return this == PREEMPTED || this == DRAINED || this == NODE_LOST;
  }

  /** The spelling in JSON and on the command line, such as {@code out-of-memory}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
