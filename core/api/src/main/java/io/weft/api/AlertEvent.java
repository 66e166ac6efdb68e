package io.weft.api;

import java.util.List;
import java.util.Locale;

/** What a {@link Webhook} can be told of. */
public enum AlertEvent {
  FAILED,
  SUCCEEDED,
  KILLED,
  /** An instance of a service keeps failing. */
  CRASHING,
  /** An update was given up, and the version before it runs again. */
  REVERTED,
  /** A schedule has begun to leave out runs, because an earlier run is still live. */
  SKIPPED,
  NODE_LOST,
  /** A node fails a health check other than that of its disk. */
  NODE_UNHEALTHY,
  /** The disk of a node or of a ResourceManager is nearly full. */
  LOW_DISK,
  /** No other ResourceManager could take over. */
  NO_STANDBY,
  TAKEOVER,
  /** A lasting problem is over. It goes to the webhooks that also take that problem's event. */
  RESOLVED;

  /** The events that an app's spec may name. The others are the cluster's. */
  public static final List<AlertEvent> OF_APPS =
      List.of(FAILED, SUCCEEDED, KILLED, CRASHING, REVERTED, SKIPPED, RESOLVED);

  /** Whether the event reports a problem that lasts until it is {@link #RESOLVED}. */
  public boolean isLasting() {
    return switch (this) {
      case CRASHING, NODE_LOST, NODE_UNHEALTHY, LOW_DISK, NO_STANDBY -> true;
      default -> false;
    };
  }

  /** The spelling in a spec and in an alert, such as {@code node-lost}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
