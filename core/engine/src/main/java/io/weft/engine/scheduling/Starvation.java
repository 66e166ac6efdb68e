package io.weft.engine.scheduling;

import io.weft.api.Resources;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Times how long each queue has had less than it is entitled to. */
final class Starvation {
  /**
   * What a queue may preempt for.
   *
   * @param guarantee whether it may fill its guarantee
   * @param part what it may fill of its fair share, or 0
   */
  record Entitlement(boolean guarantee, double part) {}

  private Map<SchedulerQueue, Long> belowGuarantee = new HashMap<>();
  private Map<SchedulerQueue, Long> belowShare = new HashMap<>();

  static boolean mayEverPreempt(SchedulerQueue queue) {
    return queue.parent != null
        && (queue.rules.fairShareTimeout().isPresent()
            || (queue.rules.guaranteeTimeout().isPresent()
                && !queue.rules.guarantee().equals(Resources.NONE)));
  }

  /**
   * Whether an amount keeps to a guarantee, which says nothing of a resource that it has none of.
   */
  static boolean isWithin(Resources amount, Resources guarantee) {
    return guarantee.amounts().entrySet().stream()
        .allMatch(each -> amount.amount(each.getKey()) <= each.getValue());
  }

  void reset() {
    belowGuarantee.clear();
    belowShare.clear();
  }

  /** Looks at the queues that want more, and returns those whose time is up. */
  Map<SchedulerQueue, Entitlement> look(
      List<SchedulerQueue> wanting,
      FairShares shares,
      BiFunction<SchedulerQueue, Resources, Resources> compared,
      long nowMillis) {
    Map<SchedulerQueue, Long> guarantees = new HashMap<>();
    Map<SchedulerQueue, Long> fairShares = new HashMap<>();
    Map<SchedulerQueue, Entitlement> starved = new HashMap<>();
    for (SchedulerQueue queue : wanting) {
      Resources held = compared.apply(queue, queue.allocated());
      Resources share = compared.apply(queue, shares.of(queue));
      if (isBelow(held, compared.apply(queue, queue.rules.guarantee()).min(share))) {
        guarantees.put(queue, belowGuarantee.getOrDefault(queue, nowMillis));
      }
      if (isBelow(held, share.times(queue.rules.fairShareThreshold()))) {
        fairShares.put(queue, belowShare.getOrDefault(queue, nowMillis));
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
    belowGuarantee = guarantees;
    belowShare = fairShares;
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
