package io.weft.api;

/**
 * How a container ended.
 *
 * @param cause the reason
 * @param code the process's own code if it exited, and otherwise the shell's convention for the
 *     cause
 * @param message the reason for people, written to follow the task's name
 * @param usage the final figures
 */
public record Exit(ExitCause cause, int code, String message, Usage usage) {
  public static final int CODE_TIMED_OUT = 124;
  public static final int CODE_CANNOT_RUN = 126;
  public static final int CODE_NOT_FOUND = 127;
  public static final int CODE_KILLED = 137;

  public Exit {
    message = Messages.shortened(message);
  }

  public static Exit of(ExitCause cause, int code, String message) {
    return new Exit(cause, code, message, Usage.NONE);
  }

  public boolean succeeded() {
    return cause == ExitCause.EXITED && code == 0;
  }
}
