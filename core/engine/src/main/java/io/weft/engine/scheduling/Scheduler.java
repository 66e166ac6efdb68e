package io.weft.engine.scheduling;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.Preemption;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.scheduler.QueueInfo;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.SchedulingStatus;
import io.weft.protocol.report.QueueReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Grants containers in the order of one policy's ranks. An ask that fits nowhere lets smaller ones
 * pass, and reserves room if they keep doing so.
 */
public final class Scheduler {
  /**
   * The engine around it. It learns what came of these as of any other change, except for a grant,
   * which it counts itself.
   */
  public interface Actions {
    /** With no ask, it is the master's container. */
    void grant(App app, @Nullable Ask ask, String node, long nowMillis);

    void giveNotice(AppId app, Preemption notice, long nowMillis);

    /** Kills a container whose grace is over. */
    void evict(Container container);

    void fail(AppId app, String reason, long nowMillis);

    boolean takesWork(Node node);

    /** One whose state has changed since it was last returned. */
    @Nullable String nextChangedNode();

    @Nullable AppId nextChangedApp();
  }

  private static final long RETRY_DEFERRED_MILLIS = 100;

  private final List<PendingRequest> deferred = new ArrayList<>();
  private final SchedulerContext context;
  private final Actions actions;
  private final Preemptor preemptor;
  private final Explainer explainer;
  private long retriedAtMillis;
  private boolean changedSinceRetry;

  public Scheduler(ClusterState state, GuardedPolicy policy, Actions actions) {
    this.context = new SchedulerContext(state, policy);
    this.actions = actions;
    this.preemptor = new Preemptor(context, actions);
    this.explainer = new Explainer(context, preemptor);
    state.nodes().forEach(node -> context.nodes.update(node, actions.takesWork(node)));
    context.queues.applyRules(context.nodes.capacity());
    state.appIndex().unsettled().forEach(app -> update(app.id()));
  }

  /**
   * Returns whether it stopped only because it reached {@code maxGrants}. A gang may take it
   * beyond.
   */
  public boolean place(int maxGrants, boolean mayPreempt, long nowMillis) {
    catchUp();
    context.apps.resumeDue(nowMillis);
    context.selector.forgetNeighbours();
    retryDeferred(nowMillis);
    int granted =
        context.replacements.serve(
            (next, node) -> grant(next.app, next.need().ask(), List.of(node), nowMillis),
            nowMillis);
    granted += serveClaims(nowMillis) + serveReservations(nowMillis);
    for (List<PendingRequest> passed = new ArrayList<>(); granted < maxGrants; ) {
      failThoseWithoutRank(nowMillis);
      int more = takeTurn(passed, nowMillis);
      if (more < 0) {
        if (mayPreempt) {
          preemptor.review(nowMillis);
        }
        return serveClaims(nowMillis) > 0;
      }
      granted += more;
    }
    return true;
  }

  /** How many different sizes, with their labels, it keeps a bit for. */
  public int shapeCount() {
    return context.shapes.count();
  }

  public Optional<QueueInfo> queue(String path) {
    catchUp();
    return context.queues.find(path).map(QueueInfo.class::cast);
  }

  /** Parents first. */
  public List<QueueReport> queues() {
    catchUp();
    return QueueReports.of(context);
  }

  public List<Reason> explain(AppId app, long nowMillis) {
    catchUp();
    return Optional.ofNullable(context.apps.find(app))
        .map(applicant -> explainer.explain(applicant, nowMillis))
        .orElse(List.of());
  }

  /** Its headroom is what is free within its queues' maximums. */
  public SchedulingStatus prospects(AppId id, long nowMillis) {
    List<Reason> reasons = explain(id, nowMillis);
    SchedulerApp app = context.apps.find(id);
    Resources free = context.nodes.capacity().minus(context.queues.root.allocated());
    return new SchedulingStatus(
        app == null || !app.running
            ? Resources.NONE
            : app.queue.upwards.stream()
                .map(SchedulerQueue::headroom)
                .filter(Objects::nonNull)
                .reduce(free, Resources::min)
                .max(Resources.NONE),
        reasons);
  }

  /** How many containers the nodes could hold at once if they held nothing else. */
  public int seatsInEmptyCluster(Resources size, Placement placement) {
    Shape shape = new Shape(context.policy.counted(size), placement.labels(), false);
    Stream<NodeProfile> fit =
        context.state.nodes().stream()
            .map(Node::profile)
            .filter(node -> shape.suits(node) && shape.size().fitsIn(node.capacity()));
    return (int)
        Math.min(
            Integer.MAX_VALUE,
            switch (placement.spread()) {
              case ONE_PER_NODE -> fit.count();
              case ONE_PER_RACK -> fit.map(NodeProfile::rack).distinct().count();
              case NONE, EVEN -> fit.mapToLong(node -> shape.timesIn(node.capacity())).sum();
            });
  }

  /** Refuses what a queue's maximum would keep waiting for ever. */
  public void requireWithinMaximum(String what, Resources needed, String queue) {
    catchUp();
    new QueueMaximums(context).requireFit(what, needed, queue);
  }

  /** Whether a limit on running apps keeps an app from starting. */
  public boolean isHeldBack(AppId app) {
    catchUp();
    SchedulerApp applicant = context.apps.find(app);
    return applicant != null && !applicant.running;
  }

  public Optional<Preemption> noticeFor(AppId app, long nowMillis) {
    return preemptor.noticeFor(app, nowMillis);
  }

  /** Returns how long a container has that its master gives back, unless its app owes nothing. */
  public Optional<Duration> giveBack(Container container, long nowMillis) {
    return preemptor.giveBack(container, nowMillis);
  }

  /**
   * Returns whether an instance has to stop before its successor can start, and that successor is
   * then certain of its room. The caller must stop it if so.
   */
  public boolean makeWay(Container instance, long nowMillis) {
    catchUp();
    return context.replacements.makeWay(instance, nowMillis);
  }

  /** Whether an instance that is no longer wanted has the room that another slot waits for. */
  public boolean isInTheWay(Container surplus) {
    catchUp();
    return context.replacements.isInTheWay(surplus);
  }

  /** Takes in what has changed in the state. */
  private void catchUp() {
    for (String id = actions.nextChangedNode(); id != null; id = actions.nextChangedNode()) {
      changedSinceRetry = true;
      context.replacements.nodeChanged(id);
      Node node = context.state.findNode(id).orElse(null);
      Reservation reservation =
          node == null ? null : context.nodes.update(node, actions.takesWork(node)).reservation;
      if (node == null) {
        context.nodes.forget(id);
      } else if (reservation != null) {
        context.reservations.replan(reservation);
      }
    }
    for (AppId id = actions.nextChangedApp(); id != null; id = actions.nextChangedApp()) {
      changedSinceRetry = true;
      update(id);
    }
    context.queues.applyRules(context.nodes.capacity());
    context.apps.startThoseThatMay();
    context.replacements.catchUp();
  }

  private void update(AppId id) {
    context.replacements.appChanged(id);
    context.apps.update(id, context.state.findApp(id).orElse(null));
  }

  /**
   * Serves the first want that fits. Returns how many containers that took, which is 0 if it only
   * changed the line, and -1 if nothing more can be done. {@code passed} are ahead and do not fit.
   */
  private int takeTurn(List<PendingRequest> passed, long nowMillis) {
    Mask fitting = context.nodes.fitting();
    if (!context.queues.root.mask.intersects(fitting) && context.reservations.isEmpty()) {
      return -1;
    }
    Mask among = context.shapes.all();
    List<PendingRequest> ahead = new ArrayList<>(passed);
    PendingRequest request = context.queues.first(among);
    for (;
        request != null && !request.mask.intersects(fitting);
        request = context.queues.first(among)) {
      if (displace(request)) {
        return serveReservations(nowMillis);
      }
      ahead.add(request);
      among = among.without(request.mask);
    }
    if (request == null) {
      return -1;
    }
    if (reserveForThoseAhead(request, ahead, nowMillis)) {
      return 0;
    }
    boolean allowed = request.members() == 1 || context.queues.allows(request);
    List<SchedulerNode> seats = allowed ? context.selector.choose(request, nowMillis) : List.of();
    if (!seats.isEmpty()) {
      request.reservesAtMillis = PendingRequest.NEVER;
      return grant(request, seats, nowMillis);
    }
    defer(request, nowMillis);
    if (allowed && context.selector.reach(request, nowMillis) == NodeSelector.Reach.ANYWHERE) {
      passed.add(request);
      return displace(request) ? serveReservations(nowMillis) : 0;
    }
    return 0;
  }

  private boolean displace(PendingRequest request) {
    return !context.reservations.isEmpty()
        && context.queues.allows(request)
        && context.reservations.displaceFor(request);
  }

  private boolean reserveForThoseAhead(
      PendingRequest next, List<PendingRequest> ahead, long nowMillis) {
    if (next.shape.size().equals(Resources.NONE)) {
      return false;
    }
    for (PendingRequest request : ahead) {
      if (request.open
          && (request.members() == 1 || context.queues.allows(request))
          && context.reservations.passOver(request, nowMillis)) {
        return true;
      }
    }
    return false;
  }

  private int serveReservations(long nowMillis) {
    int granted = 0;
    for (Reservation reservation : context.reservations.all()) {
      PendingRequest request = reservation.request;
      boolean valid =
          request.open
              && context.queues.allows(request)
              && (request.reservations - 1L) * request.members() < request.left();
      List<SchedulerNode> seats = valid ? reservation.seats() : List.of();
      if (!valid || !seats.isEmpty()) {
        context.reservations.cancel(reservation);
        granted += grantIfApart(request, seats, nowMillis);
      }
    }
    return granted;
  }

  private int serveClaims(long nowMillis) {
    int granted = 0;
    for (PreemptionTarget target : preemptor.targets()) {
      Shape shape = target.want().shape;
      if (target.seats().stream()
          .distinct()
          .allMatch(
              node ->
                  node.couldTake(shape)
                      && shape.timesIn(node.spare())
                          >= Collections.frequency(target.seats(), node))) {
        PendingRequest heir = heirOf(target.want());
        if (heir.open && context.queues.allowsClaimed(heir)) {
          preemptor.release(target);
          if (heir.replacement == null) {
            granted += grantIfApart(heir, target.seats(), nowMillis);
          } else if (heir.replacement.isSeeking()) {
            heir.replacement.secure(target.seats().get(0));
          }
        }
      }
    }
    return granted;
  }

  /** The room is its queue's, so it goes to whoever is first there now with a like ask. */
  private static PendingRequest heirOf(PendingRequest claimant) {
    boolean inLine = claimant.isPlain() && claimant.open;
    PendingRequest first =
        inLine && claimant.app.queue.line.first(claimant.mask) instanceof SchedulerApp app
            ? app.first(claimant.mask)
            : claimant;
    return first.isPlain() ? first : claimant;
  }

  private int grantIfApart(PendingRequest request, List<SchedulerNode> seats, long nowMillis) {
    if (seats.isEmpty()) {
      return 0;
    }
    AntiAffinity others = new AntiAffinity(request, context.nodes);
    context.selector.forgetNeighbours();
    return seats.stream().allMatch(others::allow) ? grant(request, seats, nowMillis) : 0;
  }

  private int grant(PendingRequest request, List<SchedulerNode> seats, long nowMillis) {
    return grant(request.app, request.ask, seats, nowMillis);
  }

  private int grant(
      SchedulerApp app, Asks.@Nullable Progress ask, List<SchedulerNode> seats, long nowMillis) {
    if (ask != null) {
      context.replacements.granted(app, ask.ask().firstTask());
    }
    for (SchedulerNode seat : seats) {
      actions.grant(app.state, ask == null ? null : ask.ask(), seat.id(), nowMillis);
      context.nodes.reindex(seat);
      if (seat.reservation != null) {
        context.reservations.replan(seat.reservation);
      }
    }
    context.apps.read(app);
    changedSinceRetry = true;
    return seats.size();
  }

  private void defer(PendingRequest request, long nowMillis) {
    request.deferred = true;
    request.holdingOutSinceMillis = Math.min(request.holdingOutSinceMillis, nowMillis);
    deferred.add(request);
    context.queues.reposition(request.app);
  }

  private void retryDeferred(long nowMillis) {
    if (changedSinceRetry || Math.abs(nowMillis - retriedAtMillis) >= RETRY_DEFERRED_MILLIS) {
      changedSinceRetry = false;
      retriedAtMillis = nowMillis;
      deferred.forEach(request -> request.deferred = false);
      deferred.stream()
          .filter(request -> request.open)
          .map(request -> request.app)
          .distinct()
          .forEach(context.queues::reposition);
      deferred.clear();
    }
  }

  private void failThoseWithoutRank(long nowMillis) {
    for (Map.Entry<AppId, String> failed = context.policy.nextFailedApp();
        failed != null;
        failed = context.policy.nextFailedApp()) {
      actions.fail(failed.getKey(), failed.getValue(), nowMillis);
      catchUp();
    }
  }
}
