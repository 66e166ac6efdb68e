package io.weft.engine.masters;

import io.weft.api.Container;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Launches;

/**
 * Handles the containers whose master chooses their work after the grant. No node knows of such a
 * container until the master launches it.
 */
public final class LateBinding {
  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;

  /**
   * When this engine began. The launch timeout never counts from earlier, because a master cannot
   * launch anything while no ResourceManager is active.
   */
  private long activeSinceMillis = Long.MAX_VALUE;

  private long stopsSeen;
  private long nextDeadlineMillis = Long.MIN_VALUE;

  public LateBinding(Ledger ledger, Lifecycle lifecycle) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
  }

  /**
   * Whether a container can still be launched. Only the first launch counts, and none counts once
   * the container has been told to stop.
   */
  boolean awaitsLaunch(Container container) {
    return state.isUnlaunched(container) && container.stopCause() == null;
  }

  void launch(Container container, Launches.Reference launch) {
    ledger.record(new Entry.ContainerBound(container.id(), launch.unstored(), launch.number()));
    lifecycle.orderStart(container);
  }

  /** Ends the unlaunched containers that are no longer wanted, or have waited too long. */
  public void sweep(long nowMillis) {
    activeSinceMillis = Math.min(activeSinceMillis, nowMillis);
    if (stopsSeen == lifecycle.unlaunchedStops() && nowMillis < nextDeadlineMillis) {
      return;
    }
    stopsSeen = lifecycle.unlaunchedStops();
    nextDeadlineMillis = nowMillis + EngineLimits.LAUNCH_TIMEOUT.toMillis();
    for (Container container : state.unlaunched()) {
      long deadlineMillis =
          Math.max(activeSinceMillis, container.grantedAtMillis())
              + EngineLimits.LAUNCH_TIMEOUT.toMillis();
      if (container.stopCause() != null || state.app(container.app()).hasEnded()) {
        lifecycle.containerEnded(container, Lifecycle.KILLED_BEFORE_START, nowMillis);
      } else if (nowMillis < deadlineMillis) {
        nextDeadlineMillis = Math.min(nextDeadlineMillis, deadlineMillis);
      } else {
        lifecycle.containerEnded(
            container,
            Exit.of(
                ExitCause.TIMED_OUT,
                Exit.CODE_TIMED_OUT,
                "was not launched within "
                    + Durations.format(EngineLimits.LAUNCH_TIMEOUT)
                    + " of its grant"),
            nowMillis);
      }
    }
  }
}
