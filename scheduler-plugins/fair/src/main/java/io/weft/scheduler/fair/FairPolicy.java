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

/** Answers the engine from a file's allocations. */
final class FairPolicy implements SchedulingPolicy {
  /** Hadoop's default, for an XML file that sets no threshold. */
  private static final double DEFAULT_FAIR_SHARE_THRESHOLD = 0.5;

  private final Allocations file;

  FairPolicy(Allocations file) {
    this.file = file;
  }

  @Override
  public List<String> queues() {
    return List.copyOf(file.declared().keySet());
  }

  @Override
  public String place(Submission app) {
    for (Rule rule : file.rules()) {
      Optional<String> queue = rule.apply(app, file);
      if (queue.isPresent()) {
        return queue.get();
      }
    }
    throw Rule.noQueue(app, file);
  }

  @Override
  public void admit(Submission app, String queue) {
    if (app.queue(queue).isPresent() && !file.isLeaf(queue, app)) {
      throw Refusal.invalid(queue + " holds other queues, and so takes no apps; name one below it");
    }
    QueuePaths.upwards(queue)
        .skip(1)
        .filter(path -> file.isLeaf(path, app))
        .findFirst()
        .ifPresent(
            leaf -> {
              throw Refusal.invalid(leaf + " holds apps, and so cannot hold the queue " + queue);
            });
    AccessControlList.checkSubmission(
        app, queue, path -> Optional.ofNullable(file.pool(path).submitters));
  }

  @Override
  public int priority(String queue, OptionalInt requested) {
    return file.likeHadoop() ? 0 : requested.orElse(0);
  }

  @Override
  public Resources round(String queue, Resources size) {
    Resources rounded =
        file.allocationLimits()
            .normalize(
                size,
                queue,
                file.inherited(queue, pool -> pool.largestContainer).orElse(ResourceAmount.UNSET));
    if (file.maximum(queue).isZeroForAnyOf(rounded) && file.pool(queue).minimum.isUnset()) {
      throw Refusal.invalid("the maximum of the queue " + queue + " is 0");
    }
    return rounded;
  }

  @Override
  public Rank rank(AppInfo app) {
    double weight = file.weighsAppsBySize() ? app.sizeBasedWeight() : 1;
    return file.pool(app.queue().path()).order.rank(app, weight);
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
    Pool pool = file.pool(path);
    Optional<QueueRules> above =
        queue.parent().filter(parent -> !file.likeHadoop()).map(QueueInfo::rules);
    Resources ceiling = above.flatMap(QueueRules::maximum).orElse(queue.cluster());
    Resources minimum =
        pool.minimum.asGuarantee(
            above
                .map(QueueRules::guarantee)
                .filter(any -> !any.equals(Resources.NONE))
                .orElse(ceiling));
    Resources maximum = file.maximum(path).asLimit(ceiling).max(minimum);
    QueueRules.Builder rules =
        QueueRules.builder()
            .guarantee(minimum)
            .weight(pool.weight)
            .maximum(
                file.maximum(path).isUnset() && ceiling.equals(queue.cluster()) ? null : maximum)
            .maxRunningApps(pool.maxRunningApps)
            .masterLimit(
                pool.masterShare == null
                    ? null
                    : maximum.min(queue.cluster()).times(pool.masterShare))
            .sharesCpus(orderAmongSiblings(queue) == Order.DRF)
            .preemptible(QueuePaths.upwards(path).allMatch(each -> file.pool(each).preemptible))
            .note(pool.order.name().toLowerCase(Locale.ROOT));
    if (file.preempts()) {
      rules
          .guaranteeTimeout(file.inherited(path, each -> each.minimumTimeout).orElse(null))
          .fairShareTimeout(
              file.inherited(path, each -> each.fairShareTimeout).orElse(null),
              file.inherited(path, each -> each.fairShareThreshold)
                  .orElse(DEFAULT_FAIR_SHARE_THRESHOLD));
    }
    return rules.build();
  }

  @Override
  public int maxRunningApps(String user) {
    return file.appsPerUser().applyAsInt(user);
  }

  @Override
  public Tuning tuning() {
    return file.tuning();
  }

  private Order orderAmongSiblings(QueueInfo queue) {
    return file.pool(queue.parent().orElse(queue).path()).order;
  }
}
