package io.weft.api.scheduler;

import io.weft.api.Resources;
import java.util.Collection;
import java.util.Optional;

/** A queue with all that is below it, valid during one call. Only the engine implements this. */
public interface QueueInfo {
  /** The path of the queue that holds all others. */
  String ROOT = "root";

  /** One user's part of a queue. */
  interface User {
    String name();

    /** How many of their apps have not ended. */
    int apps();

    Resources allocated();

    /** Whether one of their running apps wants more. */
    boolean isWaiting();
  }

  String path();

  Optional<QueueInfo> parent();

  /** The declared ones, and then the others from the oldest. */
  Collection<? extends QueueInfo> children();

  /** The size of the whole cluster. */
  Resources cluster();

  /** What the policy last answered for it. */
  QueueRules rules();

  Resources allocated();

  /** What its running apps wait for. */
  Resources waiting();

  /** How many of its apps have not ended. */
  int apps();

  /** Those who have an app in this very queue. */
  Collection<? extends User> users();
}
