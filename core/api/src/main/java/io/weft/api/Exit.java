package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * How a container ended.
 *
 * @param cause why it ended
 * @param code the process's exit code. If the process did not exit by itself, this is the code that
 *     a shell uses for the cause, such as {@link #CODE_TIMED_OUT}.
 * @param message the reason for people, worded so that it can follow the task's name
 * @param usage the container's usage when it ended
 * @param saved the SHA-256 of an uploaded zip, or null. The zip holds the task's outputs if the
 *     task succeeded, and otherwise its checkpoint.
 * @param excused whether the launch failed through a fault of the node, or the node applied a time
 *     limit that had just been lengthened
 * @param item the beginning of a failed task's line from {@link TaskFiles#each}, or null. It is
 *     kept out of the message, because any user may read the message.
 */
public record Exit(
    ExitCause cause,
    int code,
    String message,
    Usage usage,
    @Nullable String saved,
    boolean excused,
    @Nullable String item) {
  public static final int CODE_TIMED_OUT = 124;

  /** The code of a launch whose image no node could get. See {@link #isImageRefused}. */
  public static final int CODE_IMAGE_REFUSED = 125;

  public static final int CODE_CANNOT_RUN = 126;
  public static final int CODE_NOT_FOUND = 127;
  public static final int CODE_KILLED = 137;

  private static final int MAX_ITEM_LENGTH = 200;

  public Exit {
    message = Messages.truncate(message);
    item = item == null ? null : Messages.truncate(item, MAX_ITEM_LENGTH);
  }

  /** Creates an exit without an item. */
  public Exit(
      ExitCause cause,
      int code,
      String message,
      Usage usage,
      @Nullable String saved,
      boolean excused) {
    this(cause, code, message, usage, saved, excused, null);
  }

  /** Creates an exit that saved no files. */
  public Exit(ExitCause cause, int code, String message, Usage usage) {
    this(cause, code, message, usage, null, false);
  }

  public static Exit of(ExitCause cause, int code, String message) {
    return new Exit(cause, code, message, Usage.NONE);
  }

  public Exit withItem(@Nullable String line) {
    return new Exit(cause, code, message, usage, saved, excused, line);
  }

  /** Returns the message followed by the item. Show this only to the app's owner. */
  public String messageWithItem() {
    return item == null ? message : message + " (item: " + item + ")";
  }

  /**
   * Returns the exit code for an app that fails because of this exit: {@code code} if that is from
   * 1 to 255, and otherwise 1.
   */
  public int failureCode() {
    return code > 0 && code < 256 ? code : 1;
  }

  /**
   * Whether the cluster, and not the task, caused the end. Such a task should run again without
   * using up a retry.
   */
  public boolean isClustersDoing() {
    return excused || cause.isClustersDoing();
  }

  /**
   * Whether the launch failed for a reason that another attempt would meet too, on any node: the
   * image is missing or invalid, or its registry refuses the login.
   */
  public boolean isImageRefused() {
    return cause == ExitCause.LAUNCH_FAILED && code == CODE_IMAGE_REFUSED && !excused;
  }

  /**
   * Whether a node reports that the image lacks its platform. The cluster records such an exit with
   * {@link #CODE_CANNOT_RUN}.
   */
  public boolean isForOtherPlatform() {
    return cause == ExitCause.LAUNCH_FAILED && code == CODE_IMAGE_REFUSED && excused;
  }

  public boolean succeeded() {
    return cause == ExitCause.EXITED && code == 0;
  }
}
