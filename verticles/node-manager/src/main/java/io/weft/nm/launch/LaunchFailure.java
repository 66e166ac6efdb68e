package io.weft.nm.launch;

import io.weft.agent.ExitEvidence;
import io.weft.agent.ReportedStatus;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.nm.isolation.CgroupsUnavailableException;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;

/**
 * A launch that fails through no fault of its node, with the exit code that a shell would give.
 * What a launch throws decides what follows:
 *
 * <ul>
 *   <li>{@link #imageRefused}: no attempt could succeed. The task is not retried, a service's new
 *       version is given up at once, and no node is blamed.
 *   <li>{@link #forOtherPlatform}: the task moves to another node without using a retry, and no
 *       node is blamed.
 *   <li>Any other {@code LaunchFailure}: a later attempt, or another node, may succeed, as after a
 *       registry's outage or rate limit. The task uses a retry, after its pause, unless it has no
 *       image and the same work starts on another node.
 *   <li>Any other exception, such as for a full disk: the node may be at fault. The task moves
 *       without using a retry, and three such failures in a row set the node aside.
 * </ul>
 */
public final class LaunchFailure extends IOException {
  private static final long serialVersionUID = 1;

  private final int code;
  private final boolean excused;

  public LaunchFailure(String message) {
    this(Exit.CODE_CANNOT_RUN, message);
  }

  LaunchFailure(int code, String message) {
    this(code, message, false);
  }

  private LaunchFailure(int code, String message, boolean excused) {
    super(message);
    this.code = code;
    this.excused = excused;
  }

  /**
   * The image or its tag does not exist, the login is refused, or the content is no valid image.
   */
  public static LaunchFailure imageRefused(String message) {
    return new LaunchFailure(Exit.CODE_IMAGE_REFUSED, message);
  }

  /** The image is not built for this node's platform. */
  public static LaunchFailure forOtherPlatform(String message) {
    return new LaunchFailure(Exit.CODE_IMAGE_REFUSED, message, true);
  }

  public static Exit exitFor(Throwable cause) {
    if (cause instanceof LaunchInterrupted) {
      return ExitEvidence.interruption("was stopped while it started: " + cause.getMessage());
    }
    if (cause instanceof CgroupsUnavailableException) {
      return ExitEvidence.interruption("was not started on its node, since " + cause.getMessage());
    }
    Exit exit =
        ReportedStatus.failureToStart(
            cause instanceof LaunchFailure failure ? failure.code : Exit.CODE_CANNOT_RUN,
            IoErrors.describe(cause));
    boolean ofTheWork =
        (cause instanceof LaunchFailure failure && !failure.excused)
            || (cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.INVALID);
    return new Exit(exit.cause(), exit.code(), exit.message(), exit.usage(), null, !ofTheWork);
  }
}
