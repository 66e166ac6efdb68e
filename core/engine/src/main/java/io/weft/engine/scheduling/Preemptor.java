package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Preemption;
import io.weft.api.Resources;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Takes room back for starved queues. It gives each victim's app a notice, and has the victim
 * killed when the grace is over.
 *
 * <p>Each review makes a new {@link PreemptionPlan}, which prefers the containers that are stopping
 * or already have a notice. So a victim is spared as soon as room turns up elsewhere, and a new
 * engine needs no record of what the last engine planned.
 */
final class Preemptor {
  private static final long REVIEW_MILLIS = 100;

  /** The order to kill a victim is repeated this often, in case it is lost. */
  private static final long REPEAT_KILL_MILLIS = 1000;

  private static final int MAX_CANDIDATES = 20_000;
  private static final int MAX_REQUESTS = 100;

  /** When each victim is to be killed. */
  private NavigableMap<ContainerId, Long> deadlines = new TreeMap<>();

  private final Starvation starvation = new Starvation();
  private final List<PreemptionTarget> targets = new ArrayList<>();
  private final SchedulerContext context;
  private final Scheduler.Actions actions;
  private long reviewedAtMillis = Long.MIN_VALUE / 2;

  Preemptor(SchedulerContext context, Scheduler.Actions actions) {
    this.context = context;
    this.actions = actions;
  }

  /** Returns a copy, so the caller may release targets while it iterates. */
  List<PreemptionTarget> targets() {
    return List.copyOf(targets);
  }

  /** The containers that an app has been told to give back and that are not stopping yet. */
  Optional<Preemption> noticeFor(AppId app, long nowMillis) {
    List<ContainerId> owed =
        deadlines.keySet().stream()
            .filter(
                id ->
                    context
                        .state
                        .findLive(id)
                        .filter(each -> each.app().equals(app) && each.stopCause() == null)
                        .isPresent())
            .toList();
    return owed.stream()
        .map(deadlines::get)
        .min(Long::compare)
        .map(first -> new Preemption(owed, Duration.ofMillis(Math.max(0, first - nowMillis))));
  }

  /**
   * Makes a victim of a container that its master offers. Returns the grace that the container has
   * left, or nothing if the app has no notice.
   */
  Optional<Duration> giveBack(Container container, long nowMillis) {
    Optional<Long> deadline =
        Optional.ofNullable(deadlines.get(container.id()))
            .or(
                () ->
                    noticeFor(container.app(), nowMillis)
                        .map(notice -> nowMillis + notice.grace().toMillis()));
    deadline.ifPresent(atMillis -> deadlines.put(container.id(), atMillis));
    return deadline.map(atMillis -> Duration.ofMillis(Math.max(0, atMillis - nowMillis)));
  }

  long lastDeadlineMillis() {
    return deadlines.values().stream().max(Long::compare).orElse(0L);
  }

  /**
   * Plans afresh, at most every {@link #REVIEW_MILLIS}, and sends the notices and kills that are
   * due.
   */
  void review(long nowMillis) {
    if (Math.abs(nowMillis - reviewedAtMillis) < REVIEW_MILLIS) {
      return;
    }
    boolean idle = context.queues.root.waiting().equals(Resources.NONE);
    reviewedAtMillis = idle ? reviewedAtMillis : nowMillis;
    List<SchedulerQueue> waiting =
        idle
            ? List.of()
            : context
                .queues
                .root
                .downwards()
                .filter(
                    queue ->
                        !queue.waiting().equals(Resources.NONE) && Starvation.mayEverPreempt(queue))
                .toList();
    targets.forEach(target -> promise(target, -1));
    targets.clear();
    if (waiting.isEmpty()) {
      starvation.reset();
      deadlines.clear();
      return;
    }
    FairShares shares = context.queues.fairShares();
    Map<SchedulerQueue, Starvation.Entitlement> starved =
        starvation.update(waiting, shares, nowMillis);
    List<PendingRequest> requests = new ArrayList<>();
    collectRequests(context.queues.root, starved.keySet(), requests, nowMillis);
    PreemptionPlan plan = new PreemptionPlan(context, shares, starved);
    plan.plan(requests, () -> victims(shares));
    plan.targets.forEach(target -> promise(target, 1));
    targets.addAll(plan.targets);
    enforce(plan.taken, nowMillis);
  }

  void release(PreemptionTarget target) {
    targets.remove(target);
    promise(target, -1);
  }

  /**
   * Keeps other requests out of a target's room, on its nodes and in its queues. A sign of -1
   * undoes that.
   */
  private void promise(PreemptionTarget target, int sign) {
    Resources size = target.request().shape.size().times(sign);
    for (SchedulerNode node : target.nodes()) {
      node.promised = node.promised.plus(size);
      context.nodes.reindex(node);
    }
    SchedulerQueue leaf = target.request().app.queue;
    leaf.upwards.forEach(
        queue -> queue.promised = queue.promised.plus(size.times(target.nodes().size())));
    context.queues.reposition(leaf);
  }

  private void enforce(Set<Victim> victims, long nowMillis) {
    NavigableMap<ContainerId, Long> before = deadlines;
    NavigableSet<AppId> toNotify = new TreeSet<>();
    deadlines = new TreeMap<>();
    for (Victim victim : victims) {
      Container container = victim.container();
      if (container.exit() != null) {
        // Nothing runs in room that is only kept, so it needs no notice.
        context.replacements.find(container).ifPresent(Replacement::preempt);
        continue;
      }
      long deadline =
          before.getOrDefault(
              container.id(), nowMillis + context.policy.tuning().preemptionGrace().toMillis());
      if (nowMillis >= deadline) {
        actions.preempt(container);
        deadline = nowMillis + REPEAT_KILL_MILLIS;
      } else if (!before.containsKey(container.id())) {
        toNotify.add(container.app());
      }
      deadlines.put(container.id(), deadline);
    }
    toNotify.forEach(
        app ->
            noticeFor(app, nowMillis)
                .ifPresent(notice -> actions.giveNotice(app, notice, nowMillis)));
  }

  /**
   * Collects the requests in and below starved queues, in the order of their turns. A request that
   * waits for a preferred node is left out, since it is not short of room.
   */
  private void collectRequests(
      SchedulerQueue queue,
      Set<SchedulerQueue> starved,
      List<PendingRequest> requests,
      long nowMillis) {
    if (queue.upwards.stream().anyMatch(starved::contains)) {
      queue
          .ownApps()
          .sorted(Schedulable::byTurn)
          .flatMap(app -> Stream.concat(app.requests.stream(), app.unasked.stream()))
          .filter(
              request ->
                  !request.deferred
                      || context.selector.locality(request, nowMillis)
                          == NodeSelector.Locality.ANYWHERE)
          .filter(request -> !request.shape.size().equals(Resources.NONE))
          .filter(
              request ->
                  !request.shape.master()
                      || queue.upwards.stream()
                          .allMatch(each -> each.isWithinMasterLimit(request.shape.size())))
          .limit(MAX_REQUESTS - requests.size())
          .forEach(requests::add);
    }
    if (!starved.isEmpty()) {
      queue.children().stream()
          .sorted(Schedulable::byTurn)
          .forEach(child -> collectRequests(child, starved, requests, nowMillis));
    }
  }

  /**
   * The possible victims, the cheapest first. To bound the work, a large cluster offers only the
   * newest containers of each app, about {@link #MAX_CANDIDATES} in all.
   */
  private List<Victim> victims(FairShares shares) {
    List<SchedulerApp> overShare =
        context
            .queues
            .root
            .downwards()
            .filter(
                queue ->
                    queue.rules.isPreemptible() && !shares.isWithinShare(queue, queue.allocated()))
            .flatMap(SchedulerQueue::ownApps)
            .filter(app -> !app.allocated().equals(Resources.NONE))
            .toList();
    int total = overShare.stream().mapToInt(app -> app.state.containers().liveCount()).sum();
    double fraction = Math.min(1, (double) MAX_CANDIDATES / Math.max(1, total));
    Stream<Victim> running =
        Stream.concat(
                deadlines.keySet().stream().flatMap(id -> context.state.findLive(id).stream()),
                overShare.stream()
                    .map(app -> app.state.containers())
                    .flatMap(
                        all ->
                            all.newestFirst().limit((long) Math.ceil(fraction * all.liveCount())))
                    .filter(each -> !deadlines.containsKey(each.id())))
            .filter(container -> !container.resources().equals(Resources.NONE))
            .map(this::victim);
    return Stream.concat(running, overShare.stream().flatMap(this::keptResources))
        .sorted(Victim.ORDER)
        .toList();
  }

  /**
   * The room that is kept for ended instances can be preempted too. Otherwise a service that keeps
   * crashing could hold more than its queue's share for ever.
   */
  private Stream<Victim> keptResources(SchedulerApp app) {
    return context.replacements.of(app.id()).stream()
        .filter(
            each ->
                each.need().holder().exit() != null
                    && !each.keptOnHolderNode().equals(Resources.NONE))
        .map(
            each ->
                victim(
                    each.need().holder(),
                    each.keptOnHolderNode(),
                    Victim.Cost.INSTANCE_OR_GANG_MEMBER));
  }

  private Victim victim(Container container) {
    SchedulerApp app = requireNonNull(context.apps.find(container.app()));
    Victim.Cost cost;
    if (container.stopCause() != null || app.state.hasEnded()) {
      cost = Victim.Cost.STOPPING;
    } else if (container.task() == null) {
      cost = Victim.Cost.MASTER;
    } else if (deadlines.containsKey(container.id())) {
      cost = Victim.Cost.HAS_NOTICE;
    } else {
      Ask ask = context.state.askOf(container).orElseThrow();
      cost =
          ask.placement().gang() || context.state.app(container.app()).spec().hasServices()
              ? Victim.Cost.INSTANCE_OR_GANG_MEMBER
              : Victim.Cost.TASK;
    }
    return victim(container, container.resources(), cost);
  }

  private Victim victim(Container container, Resources size, Victim.Cost cost) {
    SchedulerQueue queue = requireNonNull(context.apps.find(container.app())).queue;
    return new Victim(
        container, queue, requireNonNull(context.nodes.find(container.node())), size, cost);
  }
}
