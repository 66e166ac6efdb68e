package io.weft.nm.launch;

import io.weft.agent.ExitEvidence;
import io.weft.agent.ReportedStatus;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.nm.isolation.CgroupsUnavailableException;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;

/**
 * A launch that cannot work on any node, with the exit code that a shell would give. Any other
 * exception in a launch may be the node's own fault.
 */
public final class LaunchFailure extends IOException {
  private static final long serialVersionUID = 1;

  private final int code;

  public LaunchFailure(String message) {
    this(Exit.CODE_CANNOT_RUN, message);
  }

  LaunchFailure(int code, String message) {
    super(message);
    this.code = code;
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
        cause instanceof LaunchFailure
            || (cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.INVALID);
    return new Exit(exit.cause(), exit.code(), exit.message(), exit.usage(), null, !ofTheWork);
  }
}
