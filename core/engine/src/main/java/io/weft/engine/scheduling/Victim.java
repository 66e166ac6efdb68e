package io.weft.engine.scheduling;

import io.weft.api.Container;
import io.weft.api.Resources;
import java.util.Comparator;

/** A container that could be preempted, or one that has ended and whose room is being kept. */
record Victim(
    Container container, SchedulerQueue queue, SchedulerNode room, Resources size, Cost cost) {
  /** The cheapest first, and then the newest, which has done the least work. */
  static final Comparator<Victim> ORDER =
      Comparator.comparing(Victim::cost)
          .thenComparing(victim -> victim.container().id(), Comparator.reverseOrder());

  /** What is lost with it, from the least. */
  enum Cost {
    STOPPING,
    HAS_NOTICE,
    TASK,
    INSTANCE_OR_GANG_MEMBER,
    MASTER
  }
}
