package io.weft.engine.scheduling;

import io.weft.api.scheduler.Rank;

/** What stands in a queue's line: an app, or another queue. */
abstract sealed class Contender extends MaskTree.Item<Contender> permits Applicant, Queue {
  static final Rank LAST = Rank.of(Double.POSITIVE_INFINITY);

  Rank rank = LAST;

  /** The shapes that it wants and may have. While there are none, it is in no line. */
  Mask mask = Mask.NONE;

  /** Of two with one rank, the lower goes first. */
  private final long age;

  Contender(long age) {
    this.age = age;
  }

  /** A queue has both kinds only if a new file has put queues below one that still holds apps. */
  static int inTurn(Contender one, Contender other) {
    if (one instanceof Applicant != other instanceof Applicant) {
      return one instanceof Applicant ? -1 : 1;
    }
    int byRank = one.rank.compareTo(other.rank);
    return byRank != 0 ? byRank : Long.compare(one.age, other.age);
  }

  @Override
  boolean goesBefore(Contender other) {
    return inTurn(this, other) < 0;
  }
}
