package io.weft.scheduler.fair;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.QueueRules;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.ResourceAmount;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.api.scheduler.Tuning;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/** Schedules by fair share, with the queues and limits of an {@link AllocationConfiguration}. */
final class FairPolicy implements SchedulingPolicy {
  /** Hadoop's default, for an XML file that sets no threshold. */
  private static final double DEFAULT_FAIR_SHARE_THRESHOLD = 0.5;

  private final AllocationConfiguration allocations;

  FairPolicy(AllocationConfiguration allocations) {
    this.allocations = allocations;
  }

  @Override
  public List<String> queues() {
    return List.copyOf(allocations.declared().keySet());
  }

  @Override
  public String place(Submission app) {
    for (PlacementRule rule : allocations.rules()) {
      Optional<String> queue = rule.apply(app, allocations);
      if (queue.isPresent()) {
        return queue.get();
      }
    }
    throw PlacementRule.noQueueRefusal(app, allocations);
  }

  @Override
  public void admit(Submission app, String queue) {
    if (app.queue(queue).isPresent() && !allocations.isLeaf(queue, app)) {
      throw Refusal.invalid(queue + " holds other queues, and so takes no apps; name one below it");
    }
    QueuePaths.upwards(queue)
        .skip(1)
        .filter(path -> allocations.isLeaf(path, app))
        .findFirst()
        .ifPresent(
            leaf -> {
              throw Refusal.invalid(leaf + " holds apps, and so cannot hold the queue " + queue);
            });
    AccessControlList.checkSubmission(
        app, queue, path -> Optional.ofNullable(allocations.queueConfig(path).submitAcl));
  }

  @Override
  public int priority(String queue, OptionalInt requested) {
    return allocations.hadoopCompatible() ? 0 : requested.orElse(0);
  }

  @Override
  public Resources round(String queue, Resources size) {
    Resources rounded =
        allocations
            .allocationLimits()
            .normalize(
                size,
                queue,
                allocations
                    .inherited(queue, config -> config.maxContainerAllocation)
                    .orElse(ResourceAmount.UNSET));
    if (allocations.maxResources(queue).isZeroForAnyOf(rounded)
        && allocations.queueConfig(queue).minResources.isUnset()) {
      throw Refusal.invalid("the maximum of the queue " + queue + " is 0");
    }
    return rounded;
  }

  @Override
  public Rank rank(AppInfo app) {
    double weight = allocations.sizeBasedWeight() ? app.sizeBasedWeight() : 1;
    return allocations.queueConfig(app.queue().path()).order.rank(app, weight);
  }

  @Override
  public Rank rank(QueueInfo queue) {
    QueueRules rules = queue.rules();
    return orderAmongSiblings(queue)
        .rank(
            queue.allocated(),
            rules.guarantee(),
            queue.allocated().plus(queue.waiting()),
            rules.weight(),
            queue.cluster());
  }

  @Override
  public QueueRules rules(QueueInfo queue) {
    String path = queue.path();
    FairQueueConfig config = allocations.queueConfig(path);
    Optional<QueueRules> parentRules =
        queue.parent().filter(parent -> !allocations.hadoopCompatible()).map(QueueInfo::rules);
    Resources parentMaximum = parentRules.flatMap(QueueRules::maximum).orElse(queue.cluster());
    Resources minimum =
        config.minResources.asGuarantee(
            parentRules
                .map(QueueRules::guarantee)
                .filter(any -> !any.equals(Resources.NONE))
                .orElse(parentMaximum));
    Resources maximum = allocations.maxResources(path).asLimit(parentMaximum).max(minimum);
    QueueRules.Builder rules =
        QueueRules.builder()
            .guarantee(minimum)
            .weight(config.weight)
            .maximum(
                allocations.maxResources(path).isUnset() && parentMaximum.equals(queue.cluster())
                    ? null
                    : maximum)
            .maxRunningApps(config.maxRunningApps)
            .masterLimit(
                config.maxMasterShare == null
                    ? null
                    : maximum.min(queue.cluster()).times(config.maxMasterShare))
            .sharesCpus(orderAmongSiblings(queue) == OrderingPolicy.DRF)
            .preemptible(
                QueuePaths.upwards(path)
                    .allMatch(each -> allocations.queueConfig(each).preemptible))
            .note(config.order.name().toLowerCase(Locale.ROOT));
    if (allocations.preemptionEnabled()) {
      rules
          .guaranteeTimeout(allocations.inherited(path, each -> each.minShareTimeout).orElse(null))
          .fairShareTimeout(
              allocations.inherited(path, each -> each.fairShareTimeout).orElse(null),
              allocations
                  .inherited(path, each -> each.fairShareThreshold)
                  .orElse(DEFAULT_FAIR_SHARE_THRESHOLD));
    }
    return rules.build();
  }

  @Override
  public int maxRunningApps(String user) {
    return allocations.userMaxApps().applyAsInt(user);
  }

  @Override
  public Tuning tuning() {
    return allocations.tuning();
  }

  private OrderingPolicy orderAmongSiblings(QueueInfo queue) {
    return allocations.queueConfig(queue.parent().orElse(queue).path()).order;
  }
}
