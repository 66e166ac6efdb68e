package io.weft.api;

import org.jspecify.annotations.Nullable;

/**
 * A share of one node that was granted to an app, as it stood at one moment.
 *
 * @param id its id
 * @param app whose it is
 * @param node where it is
 * @param resources its size
 * @param task the work in it, or null in the master's own container
 * @param pid the user's process on the node, or null if none has started
 * @param grantedAtMillis when it was granted
 * @param endedAtMillis when it ended, or null
 * @param exit how it ended, or null
 */
public record Container(
    ContainerId id,
    AppId app,
    String node,
    Resources resources,
    @Nullable Task task,
    @Nullable Long pid,
    long grantedAtMillis,
    @Nullable Long endedAtMillis,
    @Nullable Exit exit) {

  public ContainerState state() {
    if (exit != null) {
      return ContainerState.ENDED;
    }
    return pid == null ? ContainerState.GRANTED : ContainerState.RUNNING;
  }
}
