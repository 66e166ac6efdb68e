package io.weft.nm.process;

import io.weft.api.Exit;
import io.weft.control.node.Progress;
import io.weft.protocol.document.IoErrors;
import java.io.IOException;

/** A launch that cannot work, with the exit code that a shell would give. */
public final class LaunchFailure extends IOException {
  private static final long serialVersionUID = 1;

  private final int code;

  LaunchFailure(int code, String message) {
    super(message);
    this.code = code;
  }

  public static Exit exitFor(Throwable cause) {
    int code = cause instanceof LaunchFailure failure ? failure.code : Exit.CODE_CANNOT_RUN;
    return Progress.failureToStart(code, IoErrors.describe(cause));
  }
}
