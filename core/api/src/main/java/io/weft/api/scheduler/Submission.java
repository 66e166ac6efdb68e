package io.weft.api.scheduler;

import java.util.List;
import java.util.Optional;

/**
 * An app that asks for a place in a queue, valid during one call. Only the engine implements this.
 */
public interface Submission {
  String appName();

  String user();

  /** The first is the primary one. There may be none. */
  List<String> groups();

  /** The queue that the user named. */
  Optional<String> requestedQueue();

  /** Whether an administrator is moving the app, so that its user needs no access to the queue. */
  boolean isMovedByAdministrator();

  /** A queue that exists now, by its path. */
  Optional<QueueInfo> queue(String path);

  /** How many live apps the cluster has beside this one. */
  int otherApps();
}
