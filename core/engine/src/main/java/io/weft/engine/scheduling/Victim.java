package io.weft.engine.scheduling;

import io.weft.api.Container;
import io.weft.api.Resources;
import java.util.Comparator;

/**
 * A container that could be preempted, or an ended instance whose room is kept for its successor.
 */
record Victim(
    Container container, SchedulerQueue queue, SchedulerNode node, Resources size, Cost cost) {
  /** The cheapest first, and then the newest, which has done the least work. */
  static final Comparator<Victim> ORDER =
      Comparator.comparing(Victim::cost)
          .thenComparing(victim -> victim.container().id(), Comparator.reverseOrder());

  /** How much is lost by preempting a container, from least to most. */
  enum Cost {
    STOPPING,
    HAS_NOTICE,
    TASK,
    INSTANCE_OR_GANG_MEMBER,
    MASTER
  }
}
