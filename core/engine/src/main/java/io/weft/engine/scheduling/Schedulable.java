package io.weft.engine.scheduling;

import io.weft.api.Resources;
import io.weft.api.scheduler.Rank;

/**
 * A child of a queue, which competes with its siblings for containers: an app, or another queue.
 */
abstract sealed class Schedulable extends MaskTree.Item<Schedulable>
    permits SchedulerApp, SchedulerQueue {
  static final Rank LAST = Rank.of(Double.POSITIVE_INFINITY);

  /** For an app, this is what its user and its queues have counted for it. */
  final ResourceUsage usage = new ResourceUsage();

  Rank rank = LAST;

  /**
   * The shapes that it requests and that its limits allow. While there are none, it is not among
   * its parent's candidates.
   */
  Mask mask = Mask.NONE;

  /** Breaks ties between equal ranks: the lower goes first. */
  private final long age;

  Schedulable(long age) {
    this.age = age;
  }

  public Resources allocated() {
    return usage.allocated.value();
  }

  public Resources waiting() {
    return usage.pending.value();
  }

  /**
   * Apps go before queues. A queue has both kinds of children only if a new queue file has put
   * queues below a queue that still holds apps.
   */
  static int byTurn(Schedulable one, Schedulable other) {
    if (one instanceof SchedulerApp != other instanceof SchedulerApp) {
      return one instanceof SchedulerApp ? -1 : 1;
    }
    int byRank = one.rank.compareTo(other.rank);
    return byRank != 0 ? byRank : Long.compare(one.age, other.age);
  }

  @Override
  boolean goesBefore(Schedulable other) {
    return byTurn(this, other) < 0;
  }
}
