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

/**
 * Schedules by guaranteed capacity, with the queues and limits of a {@link CapacityConfiguration}.
 */
final class CapacityPolicy implements SchedulingPolicy {
  private final CapacityConfiguration configuration;
  private final QueueHierarchy hierarchy;
  private final GuaranteeCalculator guarantees;

  CapacityPolicy(CapacityConfiguration configuration) {
    this.configuration = configuration;
    this.hierarchy = configuration.hierarchy();
    this.guarantees = new GuaranteeCalculator(hierarchy);
  }

  @Override
  public List<String> queues() {
    return List.copyOf(hierarchy.declared.keySet());
  }

  @Override
  public String place(Submission app) {
    String name = app.requestedQueue().orElse("default");
    Predicate<String> exists = path -> app.queue(path).isPresent();
    Optional<String> mapped =
        name.equals("default") || configuration.mappingsOverride()
            ? MappingRule.queueFor(app, configuration.mappings(), hierarchy)
            : Optional.empty();
    return mapped
        .or(() -> hierarchy.find(name, exists))
        // By a path without the root, Hadoop can create a queue but cannot find a declared one.
        .or(
            () ->
                hierarchy
                    .expand(name, exists)
                    .filter(
                        path ->
                            hierarchy.takesApps(path, true, exists)
                                && !(configuration.hadoopCompatible()
                                    && hierarchy.declared.containsKey(path))))
        .orElseThrow(
            () ->
                Refusal.invalid(
                    app.requestedQueue()
                            .map(any -> "no one queue is named '" + name + "'")
                            .orElse("the app names no queue, and there is none named 'default'")
                        + "; use one of "
                        + hierarchy.describeLeaves()));
  }

  @Override
  public void admit(Submission app, String queue) {
    Optional<QueueInfo> existing = app.queue(queue);
    if (!hierarchy.takesApps(queue, true, path -> true)
        || existing.filter(each -> !each.children().isEmpty()).isPresent()) {
      throw Refusal.invalid(queue + " takes no apps; use one of " + hierarchy.describeLeaves());
    }
    CapacityQueueConfig config = hierarchy.leafConfig(queue);
    AccessControlList.checkSubmission(
        app,
        queue,
        path ->
            Optional.ofNullable(
                (path.equals(queue) ? config : hierarchy.declared.getOrDefault(path, config))
                    .submitAcl));
    if (config.stopped) {
      throw conflict("the queue " + queue + " is stopped");
    }
    if (app.otherApps() >= configuration.maxApps()) {
      throw conflict("the cluster has its limit of " + configuration.maxApps() + " live apps");
    }
    existing.ifPresentOrElse(
        each -> checkAppLimits(app, each, config), () -> checkAutoCreation(app, queue));
  }

  @Override
  public int priority(String queue, OptionalInt requested) {
    return Math.min(
        configuration.maxPriority(),
        requested.orElse(hierarchy.leafConfig(queue).defaultAppPriority));
  }

  /** If only memory is counted, every container gets one cpu, as in Hadoop. */
  @Override
  public Resources round(String queue, Resources size) {
    Resources rounded =
        configuration
            .allocationLimits()
            .normalize(size, queue, hierarchy.leafConfig(queue).maxAllocation);
    return tuning().countsCpus()
        ? rounded
        : new Resources(rounded.memoryBytes(), 1000, rounded.counts());
  }

  @Override
  public Rank rank(AppInfo app) {
    CapacityQueueConfig config = hierarchy.config(app.queue());
    if (!config.fairOrdering) {
      return Rank.of(-(double) app.priority());
    }
    double weight = config.sizeBasedWeight ? app.sizeBasedWeight() : 1;
    return configuration.hadoopCompatible()
        ? Rank.of((double) app.allocated().memoryBytes() / weight)
        : Rank.of(-(double) app.priority(), app.allocated().shareOf(app.queue().cluster()));
  }

  /**
   * The queue that uses the smallest fraction of its guarantee goes first. Priority decides between
   * two queues only if both are below their guarantees, or neither is.
   */
  @Override
  public Rank rank(QueueInfo queue) {
    double guaranteed = share(queue.rules().guarantee(), queue);
    double used = share(queue.allocated(), queue) / (guaranteed == 0 ? 1 : guaranteed);
    int priority =
        hierarchy.config(queue.parent().orElseThrow()).priorityOrdering
            ? hierarchy.config(queue).priority
            : 0;
    return Rank.of(
        guaranteed == 0 ? 1 : 0, used < 1 ? 0 : 1, -(double) priority, used, -guaranteed);
  }

  @Override
  public QueueRules rules(QueueInfo queue) {
    CapacityQueueConfig config = hierarchy.config(queue);
    Resources parentMaximum =
        queue.parent().flatMap(parent -> parent.rules().maximum()).orElse(queue.cluster());
    Resources maximum = config.maximum.asLimit(parentMaximum).min(parentMaximum);
    Resources guarantee = guarantees.of(queue);
    return QueueRules.builder()
        .guarantee(guarantee)
        .weight(share(guarantee, queue))
        .maximum(maximum.equals(queue.cluster()) ? null : maximum)
        .maxRunningApps(config.maxRunningApps)
        .masterLimit(
            config.maxMasterShare == null
                ? null
                : maximum.max(guarantee).times(config.maxMasterShare))
        .preemptible(config.preemptible)
        .guaranteeTimeout(configuration.guaranteeTimeout())
        .fairShareTimeout(configuration.fairShareTimeout(), configuration.fairShareThreshold())
        .note(
            config.stopped
                ? "stopped"
                : config.isParent() || !queue.children().isEmpty()
                    ? ""
                    : config.fairOrdering ? "fair" : "fifo")
        .build();
  }

  @Override
  public Optional<Resources> userLimit(QueueInfo queue, String user, Resources promised) {
    return UserLimitCalculator.of(
        queue,
        user,
        promised,
        hierarchy.config(queue),
        configuration.allocationLimits(),
        tuning().countsCpus());
  }

  @Override
  public int maxRunningApps(String user) {
    return configuration.userMaxApps().applyAsInt(user);
  }

  @Override
  public Tuning tuning() {
    return configuration.tuning();
  }

  /** Computes in floats as Hadoop does, so that the limits round down to the same numbers. */
  private void checkAppLimits(Submission app, QueueInfo queue, CapacityQueueConfig config) {
    int defaultMaxApps =
        configuration.maxAppsPerQueue() > 0
            ? configuration.maxAppsPerQueue()
            : (int) ((float) configuration.maxApps() * (float) guarantees.fraction(queue));
    int maxApps = config.maxApps >= 0 ? config.maxApps : defaultMaxApps;
    if (queue.apps() >= maxApps) {
      throw conflict("the queue " + queue.path() + " has its limit of " + maxApps + " live apps");
    }
    int maxAppsPerUser =
        config.userLimitFactor < 0
            ? maxApps
            : Math.min(
                maxApps,
                (int)
                    ((float) maxApps
                        * (float) config.minimumUserLimit
                        * (float) config.userLimitFactor));
    if (queue.users().stream()
            .filter(user -> user.name().equals(app.user()))
            .mapToInt(QueueInfo.User::apps)
            .sum()
        >= maxAppsPerUser) {
      throw conflict(
          app.user()
              + " has one user's limit of "
              + maxAppsPerUser
              + " live apps in "
              + queue.path());
    }
  }

  private void checkAutoCreation(Submission app, String queue) {
    QueueInfo nearest =
        QueuePaths.upwards(queue)
            .flatMap(path -> app.queue(path).stream())
            .findFirst()
            .orElseThrow();
    if (!hierarchy.declared.containsKey(nearest.path()) && nearest.children().isEmpty()) {
      throw Refusal.invalid(nearest.path() + " holds apps, and so cannot hold the queue " + queue);
    }
    CapacityQueueConfig.AutoCreationTemplates templates = hierarchy.config(nearest).templates;
    if (templates != null && nearest.children().size() >= templates.maxQueues()) {
      throw conflict(nearest.path() + " has its limit of " + templates.maxQueues() + " queues");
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
