package io.weft.sdk;

/** Why a {@link MasterVerticle#run} or a task of a {@link WorkerPool} failed. */
public final class TaskFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int exitCode;

  TaskFailure(int exitCode, String message) {
    super(message, null, false, false);
    this.exitCode = exitCode;
  }

  public int exitCode() {
    return exitCode;
  }
}
