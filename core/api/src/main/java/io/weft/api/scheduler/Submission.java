package io.weft.api.scheduler;

import java.util.List;
import java.util.Optional;

/**
 * An app that is being submitted or moved to a queue. The object is valid only during the call that
 * it is passed to. Only the engine implements this interface.
 */
public interface Submission {
  String appName();

  String user();

  /** The user's groups, with the primary group first. The list may be empty. */
  List<String> groups();

  /** The queue that the user named. */
  Optional<String> requestedQueue();

  /** Whether an administrator is moving the app, so that its user needs no access to the queue. */
  boolean isMovedByAdministrator();

  /** Returns the queue with this path, if it exists now. */
  Optional<QueueInfo> queue(String path);

  /** How many live apps the cluster has, not counting this app. */
  int otherApps();
}
