package io.weft.scheduler.capacity;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.scheduler.AccessControlList;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.QueueRules;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.api.scheduler.Tuning;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Predicate;

/** Answers the engine from a file's plans. */
final class CapacityPolicy implements SchedulingPolicy {
  private final Setup setup;
  private final Layout layout;
  private final Guarantees guarantees;

  CapacityPolicy(Setup setup) {
    this.setup = setup;
    this.layout = setup.layout();
    this.guarantees = new Guarantees(layout);
  }

  @Override
  public List<String> queues() {
    return List.copyOf(layout.declared.keySet());
  }

  @Override
  public String place(Submission app) {
    String name = app.requestedQueue().orElse("default");
    Predicate<String> exists = path -> app.queue(path).isPresent();
    Optional<String> mapped =
        name.equals("default") || setup.mappingsOverride()
            ? Mapping.queueFor(app, setup.mappings(), layout)
            : Optional.empty();
    return mapped
        .or(() -> layout.find(name, exists))
        // Hadoop finds no declared queue by a path without its root, though it creates one so.
        .or(
            () ->
                layout
                    .expand(name, exists)
                    .filter(
                        path ->
                            layout.takesApps(path, true, exists)
                                && !(setup.likeHadoop() && layout.declared.containsKey(path))))
        .orElseThrow(
            () ->
                Refusal.invalid(
                    app.requestedQueue()
                            .map(any -> "no one queue is named '" + name + "'")
                            .orElse("the app names no queue, and there is none named 'default'")
                        + "; use one of "
                        + layout.leaves()));
  }

  @Override
  public void admit(Submission app, String queue) {
    Optional<QueueInfo> existing = app.queue(queue);
    if (!layout.takesApps(queue, true, path -> true)
        || existing.filter(each -> !each.children().isEmpty()).isPresent()) {
      throw Refusal.invalid(queue + " takes no apps; use one of " + layout.leaves());
    }
    Plan plan = layout.leafPlan(queue);
    AccessControlList.checkSubmission(
        app,
        queue,
        path ->
            Optional.ofNullable(
                (path.equals(queue) ? plan : layout.declared.getOrDefault(path, plan)).submitters));
    if (plan.stopped) {
      throw conflict("the queue " + queue + " is stopped");
    }
    if (app.otherApps() >= setup.maxApps()) {
      throw conflict("the cluster has its limit of " + setup.maxApps() + " live apps");
    }
    existing.ifPresentOrElse(each -> checkApps(app, each, plan), () -> checkCreation(app, queue));
  }

  @Override
  public int priority(String queue, OptionalInt requested) {
    return Math.min(
        setup.maxPriority(), requested.orElse(layout.leafPlan(queue).defaultAppPriority));
  }

  /** Where only memory counts, Hadoop gives every container one cpu. */
  @Override
  public Resources round(String queue, Resources size) {
    Resources rounded =
        setup.allocationLimits().normalize(size, queue, layout.leafPlan(queue).largestContainer);
    return tuning().countsCpus()
        ? rounded
        : new Resources(rounded.memoryBytes(), 1000, rounded.counts());
  }

  @Override
  public Rank rank(AppInfo app) {
    Plan plan = layout.plan(app.queue());
    if (!plan.sharesFairly) {
      return Rank.of(-(double) app.priority());
    }
    double weight = plan.weighsAppsBySize ? app.sizeBasedWeight() : 1;
    return setup.likeHadoop()
        ? Rank.of((double) app.allocated().memoryBytes() / weight)
        : Rank.of(-(double) app.priority(), app.allocated().shareOf(app.queue().cluster()));
  }

  /**
   * The one that has the least of its guarantee goes first. A priority counts only among those on
   * the same side of theirs.
   */
  @Override
  public Rank rank(QueueInfo queue) {
    double guaranteed = share(queue.rules().guarantee(), queue);
    double used = share(queue.allocated(), queue) / (guaranteed == 0 ? 1 : guaranteed);
    int priority =
        layout.plan(queue.parent().orElseThrow()).honoursPriorities
            ? layout.plan(queue).priority
            : 0;
    return Rank.of(
        guaranteed == 0 ? 1 : 0, used < 1 ? 0 : 1, -(double) priority, used, -guaranteed);
  }

  @Override
  public QueueRules rules(QueueInfo queue) {
    Plan plan = layout.plan(queue);
    Resources ceiling =
        queue.parent().flatMap(parent -> parent.rules().maximum()).orElse(queue.cluster());
    Resources maximum = plan.maximum.asLimit(ceiling).min(ceiling);
    Resources guarantee = guarantees.of(queue);
    return QueueRules.builder()
        .guarantee(guarantee)
        .weight(share(guarantee, queue))
        .maximum(maximum.equals(queue.cluster()) ? null : maximum)
        .maxRunningApps(plan.maxRunningApps)
        .masterLimit(
            plan.masterShare == null ? null : maximum.max(guarantee).times(plan.masterShare))
        .preemptible(plan.preemptible)
        .guaranteeTimeout(setup.guaranteeTimeout())
        .fairShareTimeout(setup.fairShareTimeout(), setup.fairShareThreshold())
        .note(
            plan.stopped
                ? "stopped"
                : plan.isParent() || !queue.children().isEmpty()
                    ? ""
                    : plan.sharesFairly ? "fair" : "fifo")
        .build();
  }

  @Override
  public Optional<Resources> userLimit(QueueInfo queue, String user, Resources promised) {
    return UserLimits.of(
        queue, user, promised, layout.plan(queue), setup.allocationLimits(), tuning().countsCpus());
  }

  @Override
  public int maxRunningApps(String user) {
    return setup.appsPerUser().applyAsInt(user);
  }

  @Override
  public Tuning tuning() {
    return setup.tuning();
  }

  /** In floats, since Hadoop's limits are rounded down from those. */
  private void checkApps(Submission app, QueueInfo queue, Plan plan) {
    int derived =
        setup.maxAppsPerQueue() > 0
            ? setup.maxAppsPerQueue()
            : (int) ((float) setup.maxApps() * (float) guarantees.fraction(queue));
    int most = plan.maxApps >= 0 ? plan.maxApps : derived;
    if (queue.apps() >= most) {
      throw conflict("the queue " + queue.path() + " has its limit of " + most + " live apps");
    }
    int each =
        plan.userLimitFactor < 0
            ? most
            : Math.min(
                most,
                (int) ((float) most * (float) plan.userMinimum * (float) plan.userLimitFactor));
    if (queue.users().stream()
            .filter(user -> user.name().equals(app.user()))
            .mapToInt(QueueInfo.User::apps)
            .sum()
        >= each) {
      throw conflict(
          app.user() + " has one user's limit of " + each + " live apps in " + queue.path());
    }
  }

  private void checkCreation(Submission app, String queue) {
    QueueInfo nearest =
        QueuePaths.upwards(queue)
            .flatMap(path -> app.queue(path).stream())
            .findFirst()
            .orElseThrow();
    if (!layout.declared.containsKey(nearest.path()) && nearest.children().isEmpty()) {
      throw Refusal.invalid(nearest.path() + " holds apps, and so cannot hold the queue " + queue);
    }
    Plan.Templates templates = layout.plan(nearest).templates;
    if (templates != null && nearest.children().size() >= templates.most()) {
      throw conflict(nearest.path() + " has its limit of " + templates.most() + " queues");
    }
  }

  private double share(Resources amount, QueueInfo queue) {
    return Math.min(
        Integer.MAX_VALUE,
        (tuning().countsCpus() ? amount : amount.withoutCpus()).shareOf(queue.cluster()));
  }

  private static Refusal conflict(String problem) {
    return new Refusal(Refusal.Kind.CONFLICT, problem);
  }
}
