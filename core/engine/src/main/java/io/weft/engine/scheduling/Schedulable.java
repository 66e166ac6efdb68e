package io.weft.engine.scheduling;

import io.weft.api.scheduler.Rank;

/** What stands in a queue's line: an app, or another queue. */
abstract sealed class Schedulable extends MaskTree.Item<Schedulable>
    permits SchedulerApp, SchedulerQueue {
  static final Rank LAST = Rank.of(Double.POSITIVE_INFINITY);

  Rank rank = LAST;

  /** The shapes that it wants and may have. While there are none, it is in no line. */
  Mask mask = Mask.NONE;

  /** Of two with one rank, the lower goes first. */
  private final long age;

  Schedulable(long age) {
    this.age = age;
  }

  /** A queue has both kinds only if a new file has put queues below one that still holds apps. */
  static int inTurn(Schedulable one, Schedulable other) {
    if (one instanceof SchedulerApp != other instanceof SchedulerApp) {
      return one instanceof SchedulerApp ? -1 : 1;
    }
    int byRank = one.rank.compareTo(other.rank);
    return byRank != 0 ? byRank : Long.compare(one.age, other.age);
  }

  @Override
  boolean goesBefore(Schedulable other) {
    return inTurn(this, other) < 0;
  }
}
