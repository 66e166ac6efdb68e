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
 * Looks after the containers whose master chooses their work after the grant. Until it has, no node
 * knows of them.
 */
public final class LateBinding {
  private final Ledger ledger;
  private final ClusterState state;
  private final Lifecycle lifecycle;

  /**
   * A master cannot launch anything while there is no ResourceManager, so no wait counts from
   * before this.
   */
  private long activeSinceMillis = Long.MAX_VALUE;

  private long stopsSeen;
  private long nextDeadlineMillis = Long.MIN_VALUE;

  public LateBinding(Ledger ledger, Lifecycle lifecycle) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.lifecycle = lifecycle;
  }

  /** Only the first launch counts, and none once the container is to stop. */
  boolean awaitsLaunch(Container container) {
    return state.isUnlaunched(container) && container.stopCause() == null;
  }

  void launch(Container container, Launches.Reference launch) {
    ledger.record(new Entry.ContainerBound(container.id(), launch.unstored(), launch.number()));
    lifecycle.orderStart(container);
  }

  /** Ends those that are no longer wanted, or have waited too long. */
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
