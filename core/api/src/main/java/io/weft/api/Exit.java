package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * How a container ended.
 *
 * @param cause the reason
 * @param code the process's own code if it exited, and otherwise the shell's convention for the
 *     cause
 * @param message the reason for people, written to follow the task's name
 * @param usage the final figures
 * @param saved the SHA-256 of a zip among the uploads: its outputs if it succeeded, and otherwise
 *     its checkpoint
 * @param excused whether its launch failed through the fault of its node
 */
public record Exit(
    ExitCause cause,
    int code,
    String message,
    Usage usage,
    @Nullable String saved,
    boolean excused) {
  public static final int CODE_TIMED_OUT = 124;
  public static final int CODE_CANNOT_RUN = 126;
  public static final int CODE_NOT_FOUND = 127;
  public static final int CODE_KILLED = 137;

  public Exit {
    message = Messages.shortened(message);
  }

  /** It has left no files. */
  public Exit(ExitCause cause, int code, String message, Usage usage) {
    this(cause, code, message, usage, null, false);
  }

  public static Exit of(ExitCause cause, int code, String message) {
    return new Exit(cause, code, message, Usage.NONE);
  }

  /** The code for an app that fails of this exit: its own if a process can have that, or else 1. */
  public int failureCode() {
    return code > 0 && code < 256 ? code : 1;
  }

  /**
   * Whether it ended through no fault of the work in it, which should run again without using a
   * retry.
   */
  public boolean isClustersDoing() {
    return excused || cause.isClustersDoing();
  }

  public boolean succeeded() {
    return cause == ExitCause.EXITED && code == 0;
  }
}
