package io.weft.engine.scheduling;

import io.weft.api.Resources;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Times how long each queue has been below its guarantee or its fair share. A queue is starved, and
 * may preempt, once that has lasted for its timeout.
 */
final class Starvation {
  /**
   * What a starved queue may preempt for.
   *
   * @param guarantee whether the queue may fill its guarantee
   * @param part the fraction of its fair share that the queue may fill, or 0
   */
  record Entitlement(boolean guarantee, double part) {}

  private Map<SchedulerQueue, Long> belowGuaranteeSince = new HashMap<>();
  private Map<SchedulerQueue, Long> belowShareSince = new HashMap<>();

  static boolean mayEverPreempt(SchedulerQueue queue) {
    return queue.parent != null
        && (queue.rules.fairShareTimeout().isPresent()
            || (queue.rules.guaranteeTimeout().isPresent()
                && !queue.rules.guarantee().equals(Resources.NONE)));
  }

  /**
   * Whether an amount is within a guarantee. A resource that the guarantee leaves out is not
   * compared.
   */
  static boolean isWithin(Resources amount, Resources guarantee) {
    return guarantee.amounts().entrySet().stream()
        .allMatch(each -> amount.amount(each.getKey()) <= each.getValue());
  }

  void reset() {
    belowGuaranteeSince.clear();
    belowShareSince.clear();
  }

  /** Updates the timers of the queues that wait for containers, and returns the starved ones. */
  Map<SchedulerQueue, Entitlement> update(
      List<SchedulerQueue> waiting, FairShares shares, long nowMillis) {

    Map<SchedulerQueue, Long> guarantees = new HashMap<>();
    Map<SchedulerQueue, Long> fairShares = new HashMap<>();
    Map<SchedulerQueue, Entitlement> starved = new HashMap<>();
    for (SchedulerQueue queue : waiting) {
      Resources held = shares.counted(queue, queue.allocated());
      Resources share = shares.counted(queue, shares.of(queue));
      if (isBelow(held, shares.counted(queue, queue.rules.guarantee()).min(share))) {
        guarantees.put(queue, belowGuaranteeSince.getOrDefault(queue, nowMillis));
      }
      if (isBelow(held, share.times(queue.rules.fairShareThreshold()))) {
        fairShares.put(queue, belowShareSince.getOrDefault(queue, nowMillis));
      }
      boolean guarantee =
          isOverdue(guarantees.get(queue), queue.rules.guaranteeTimeout(), nowMillis);
      boolean fairShare =
          isOverdue(fairShares.get(queue), queue.rules.fairShareTimeout(), nowMillis);
      if (guarantee || fairShare) {
        starved.put(
            queue, new Entitlement(guarantee, fairShare ? queue.rules.fairShareThreshold() : 0));
      }
    }
    belowGuaranteeSince = guarantees;
    belowShareSince = fairShares;
    return starved;
  }

  private static boolean isBelow(Resources held, Resources entitled) {
    return !entitled.equals(Resources.NONE)
        && isWithin(held, entitled)
        && (entitled.memoryBytes() == 0 || held.memoryBytes() < entitled.memoryBytes())
        && (entitled.milliCpus() == 0 || held.milliCpus() < entitled.milliCpus());
  }

  private static boolean isOverdue(
      @Nullable Long sinceMillis, Optional<Duration> timeout, long nowMillis) {
    return sinceMillis != null
        && timeout.isPresent()
        && nowMillis - sinceMillis >= timeout.get().toMillis();
  }
}
