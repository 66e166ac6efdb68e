package io.weft.sdk;

/** The failure of a {@link MasterVerticle#run}, or of a task of a {@link WorkerPool}. */
public final class TaskFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int exitCode;

  TaskFailure(int exitCode, String message) {
    super(message, null, false, false);
    this.exitCode = exitCode;
  }

  /** Returns the exit code with which {@link MasterVerticle#finishWhen} ends the app. */
  public int exitCode() {
    return exitCode;
  }
}
