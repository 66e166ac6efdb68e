package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a container, which is a share of one node's resources that was granted to an app.
 *
 * @param id the container's id
 * @param app the app that it was granted to
 * @param node the id of its node
 * @param resources its size
 * @param ask the key of the ask that it was granted for, or null for the master's own container
 * @param task the task that it runs, or null for the master's own container
 * @param pid the id of the user's process on the node, or null if no process has started
 * @param endpoint where it takes requests, or null if it serves none or has not started
 * @param becameReady whether it has ever been ready to take requests
 * @param stopCause why it was told to stop before its app ended, or null
 * @param grantedAtMillis when it was granted
 * @param endedAtMillis when it ended, or null if it has not
 * @param exit how it ended, or null if it has not
 * @param becameHealthy whether, after becoming ready, it has passed its {@link HealthCheck} {@link
 *     HealthCheck#failures} times in a row. This is always false without a check.
 */
public record Container(
    ContainerId id,
    AppId app,
    String node,
    Resources resources,
    @Nullable String ask,
    @Nullable Task task,
    @Nullable Long pid,
    @Nullable Endpoint endpoint,
    boolean becameReady,
    @Nullable ExitCause stopCause,
    long grantedAtMillis,
    @Nullable Long endedAtMillis,
    @Nullable Exit exit,
    boolean becameHealthy) {

  /** Creates a container that has not become healthy. */
  public Container(
      ContainerId id,
      AppId app,
      String node,
      Resources resources,
      @Nullable String ask,
      @Nullable Task task,
      @Nullable Long pid,
      @Nullable Endpoint endpoint,
      boolean becameReady,
      @Nullable ExitCause stopCause,
      long grantedAtMillis,
      @Nullable Long endedAtMillis,
      @Nullable Exit exit) {
    this(
        id,
        app,
        node,
        resources,
        ask,
        task,
        pid,
        endpoint,
        becameReady,
        stopCause,
        grantedAtMillis,
        endedAtMillis,
        exit,
        false);
  }

  public ContainerState state() {
    if (exit != null) {
      return ContainerState.ENDED;
    }
    return pid == null ? ContainerState.GRANTED : ContainerState.RUNNING;
  }

  /**
   * Whether the container ended without success. A container that was told to stop does not count
   * as failed.
   */
  public boolean hasFailed() {
    return exit != null && !exit.succeeded() && stopCause == null;
  }

  /**
   * Whether the container ended untold, and not by the cluster's doing. An instance is meant to
   * keep running, so an exit with code 0 counts too.
   */
  public boolean hasCrashed() {
    return exit != null && !exit.isClustersDoing() && stopCause == null;
  }

  /** Whether the container takes requests now. */
  public boolean isReady() {
    return becameReady && stopCause == null && exit == null;
  }
}
