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
 * Takes room back for starved queues. Each review plans from nothing, preferring the containers
 * that are stopping or have had notice. So a victim is spared as soon as room turns up elsewhere,
 * and a new engine needs no account of what the last one had planned.
 */
final class Preemptor {
  private static final long REVIEW_MILLIS = 100;
  private static final int MAX_CANDIDATES = 20_000;
  private static final int MAX_WANTS = 100;

  /** By container, when it is killed. */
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

  /** A copy. */
  List<PreemptionTarget> targets() {
    return List.copyOf(targets);
  }

  /** What an app has been told to give back and has not. */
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

  /** Returns how long a container has that its master gives back, unless the app owes nothing. */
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

  void review(long nowMillis) {
    if (Math.abs(nowMillis - reviewedAtMillis) < REVIEW_MILLIS) {
      return;
    }
    boolean idle = context.queues.root.waiting().equals(Resources.NONE);
    reviewedAtMillis = idle ? reviewedAtMillis : nowMillis;
    List<SchedulerQueue> wanting =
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
    targets.forEach(target -> hold(target, -1));
    targets.clear();
    if (wanting.isEmpty()) {
      starvation.reset();
      deadlines.clear();
      return;
    }
    PreemptionPlan.Standing standing =
        new PreemptionPlan.Standing(
            context.queues, context.nodes, new FairShares(context.queues.root), this::compared);
    Map<SchedulerQueue, Starvation.Entitlement> starved =
        starvation.look(wanting, standing.shares(), this::compared, nowMillis);
    List<PendingRequest> requests = new ArrayList<>();
    collectWants(context.queues.root, starved.keySet(), requests, nowMillis);
    PreemptionPlan plan =
        new PreemptionPlan(
            standing,
            starved,
            context.reservations.all().stream().flatMap(each -> each.nodes.stream()).toList());
    plan.plan(requests, () -> victims(standing));
    plan.targets.forEach(target -> hold(target, 1));
    targets.addAll(plan.targets);
    enforce(plan.taken, nowMillis);
  }

  void release(PreemptionTarget target) {
    targets.remove(target);
    hold(target, -1);
  }

  private void hold(PreemptionTarget target, int sign) {
    Resources size = target.want().shape.size().times(sign);
    for (SchedulerNode node : target.seats()) {
      node.claimed = node.claimed.plus(size);
      context.nodes.reindex(node);
    }
    SchedulerQueue leaf = target.want().app.queue;
    leaf.upwards.forEach(
        queue -> queue.claimed = queue.claimed.plus(size.times(target.seats().size())));
    context.queues.reposition(leaf);
  }

  private void enforce(Set<Victim> victims, long nowMillis) {
    NavigableMap<ContainerId, Long> before = deadlines;
    NavigableSet<AppId> toTell = new TreeSet<>();
    deadlines = new TreeMap<>();
    for (Victim victim : victims) {
      Container container = victim.container();
      if (container.exit() != null) {
        context.replacements.find(container).ifPresent(Replacement::preempt); // Nothing runs there.
        continue;
      }
      long deadline =
          before.getOrDefault(
              container.id(), nowMillis + context.policy.tuning().preemptionGrace().toMillis());
      if (nowMillis >= deadline) {
        actions.evict(container);
        deadline =
            nowMillis + Reservations.PATIENCE_MILLIS; // The order is repeated, in case it is lost.
      } else if (!before.containsKey(container.id())) {
        toTell.add(container.app());
      }
      deadlines.put(container.id(), deadline);
    }
    toTell.forEach(
        app ->
            noticeFor(app, nowMillis)
                .ifPresent(notice -> actions.giveNotice(app, notice, nowMillis)));
  }

  /** In the order of their turns. One that holds out for a better place is not short of room. */
  private void collectWants(
      SchedulerQueue queue,
      Set<SchedulerQueue> starved,
      List<PendingRequest> requests,
      long nowMillis) {
    if (queue.upwards.stream().anyMatch(starved::contains)) {
      queue
          .applicants()
          .sorted(Schedulable::inTurn)
          .flatMap(app -> Stream.concat(app.requests.stream(), app.unasked.stream()))
          .filter(
              request ->
                  !request.deferred
                      || context.selector.reach(request, nowMillis) == NodeSelector.Reach.ANYWHERE)
          .filter(request -> !request.shape.size().equals(Resources.NONE))
          .filter(
              request ->
                  !request.shape.master()
                      || queue.upwards.stream()
                          .allMatch(each -> each.hasRoomForMaster(request.shape.size())))
          .limit(MAX_WANTS - requests.size())
          .forEach(requests::add);
    }
    if (!starved.isEmpty()) {
      queue.children().stream()
          .sorted(Schedulable::inTurn)
          .forEach(child -> collectWants(child, starved, requests, nowMillis));
    }
  }

  private List<Victim> victims(PreemptionPlan.Standing standing) {
    List<SchedulerApp> over =
        context
            .queues
            .root
            .downwards()
            .filter(
                queue ->
                    queue.rules.isPreemptible()
                        && !standing.isWithinShare(queue, queue.allocated()))
            .flatMap(SchedulerQueue::applicants)
            .filter(app -> !app.allocated().equals(Resources.NONE))
            .toList();
    int total = over.stream().mapToInt(app -> app.state.containers().liveCount()).sum();
    double part = Math.min(1, (double) MAX_CANDIDATES / Math.max(1, total));
    Stream<Victim> running =
        Stream.concat(
                deadlines.keySet().stream().flatMap(id -> context.state.findLive(id).stream()),
                over.stream()
                    .map(app -> app.state.containers())
                    .flatMap(
                        all -> all.newestFirst().limit((long) Math.ceil(part * all.liveCount())))
                    .filter(each -> !deadlines.containsKey(each.id())))
            .filter(container -> !container.resources().equals(Resources.NONE))
            .map(this::victim);
    return Stream.concat(running, over.stream().flatMap(this::keptRooms))
        .sorted(Victim.ORDER)
        .toList();
  }

  /** A service that keeps crashing must not hold more than its queue's share for ever. */
  private Stream<Victim> keptRooms(SchedulerApp app) {
    return context.replacements.of(app.id()).stream()
        .filter(
            each ->
                each.need().holder().exit() != null && !each.keptAtHome().equals(Resources.NONE))
        .map(
            each ->
                victim(
                    each.need().holder(), each.keptAtHome(), Victim.Cost.INSTANCE_OR_GANG_MEMBER));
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

  private Resources compared(SchedulerQueue queue, Resources amount) {
    return context.policy.counted(queue.rules.sharesCpus() ? amount : amount.withoutCpus());
  }
}
