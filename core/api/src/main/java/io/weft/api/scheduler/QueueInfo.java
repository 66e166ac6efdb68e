package io.weft.api.scheduler;

import io.weft.api.Resources;
import java.util.Collection;
import java.util.Optional;

/**
 * A view of a queue. Its totals include all the queues below it. The view is valid only during the
 * call that it is passed to. Only the engine implements this interface.
 */
public interface QueueInfo {
  /** The path of the queue that holds all others. */
  String ROOT = "root";

  /** What one user has in a queue. */
  interface User {
    String name();

    /** How many of the user's apps have not ended. */
    int apps();

    Resources allocated();

    /** Whether one of the user's running apps is waiting for containers. */
    boolean isWaiting();
  }

  String path();

  Optional<QueueInfo> parent();

  /** The child queues: first the declared ones, and then the others, oldest first. */
  Collection<? extends QueueInfo> children();

  /** The size of the whole cluster. */
  Resources cluster();

  /** The rules that {@link SchedulingPolicy#rules} last returned for this queue. */
  QueueRules rules();

  Resources allocated();

  /** The total size of the containers that the queue's running apps are waiting for. */
  Resources waiting();

  /** How many of the queue's apps have not ended. */
  int apps();

  /** The users who have an app directly in this queue, not counting the queues below it. */
  Collection<? extends User> users();
}
