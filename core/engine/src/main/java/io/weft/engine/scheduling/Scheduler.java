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
import io.weft.engine.state.NodeNeeds;
import io.weft.protocol.master.SchedulingStatus;
import io.weft.protocol.report.QueueReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Grants containers in the order of one policy's ranks.
 *
 * <p>Each call to {@link #place} serves services' {@link Replacements} first, then the requests for
 * which the {@link Preemptor} or a {@link Reservation} has made room, and then the queues in turn.
 * A request that fits nowhere is skipped, so that smaller ones can run. If that goes on, the
 * request reserves a node.
 */
public final class Scheduler {
  /**
   * What the scheduler needs from the engine. The scheduler counts its own grants. It learns the
   * results of the other actions like any change to the state, through the two {@code nextChanged}
   * methods.
   */
  public interface Actions {
    /** The ask is null for the master's container. */
    void grant(App app, @Nullable Ask ask, String node, long nowMillis);

    void giveNotice(AppId app, Preemption notice, long nowMillis);

    /** Kills a container whose grace is over. */
    void preempt(Container container);

    void fail(AppId app, String reason, long nowMillis);

    boolean takesWork(Node node);

    /** A node that has changed since this method last returned it, or null if there is none. */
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
    context.shapes.setUsersWithNodes(usersWithNodes());
    context.queues.applyRules(context.nodes.capacity());
    state.appIndex().unsettled().forEach(app -> update(app.id()));
  }

  /**
   * Grants what fits, up to {@code maxGrants}, though a gang may exceed that. Returns whether
   * another call might grant more at once.
   */
  public boolean place(int maxGrants, boolean allNodesJoined, long nowMillis) {
    context.awaitsNodes = !allNodesJoined;
    catchUp();
    context.apps.resumeDue(nowMillis);
    context.selector.clearAntiAffinity();
    retryDeferred(nowMillis);
    int granted =
        context.replacements.serve(
            (next, node) -> grant(next.app, next.need().ask(), List.of(node), nowMillis),
            nowMillis);
    granted += servePreemptionTargets(nowMillis) + serveReservations(nowMillis);
    for (List<PendingRequest> skipped = new ArrayList<>(); granted < maxGrants; ) {
      failUnrankedApps(nowMillis);
      int more = serveNext(skipped, nowMillis);
      if (more < 0) {
        if (allNodesJoined) {
          preemptor.review(nowMillis);
        }
        return servePreemptionTargets(nowMillis) > 0;
      }
      granted += more;
    }
    return true;
  }

  /** How many shapes, which are sizes with their needs, have a bit in the masks. */
  public int shapeCount() {
    return context.shapes.count();
  }

  public Optional<QueueInfo> queue(String path) {
    catchUp();
    return context.queues.find(path).map(QueueInfo.class::cast);
  }

  /** A report of each queue, parents first. */
  public List<QueueReport> queues() {
    catchUp();
    return context.queues.reports();
  }

  public List<Reason> explain(AppId id, long nowMillis) {
    catchUp();
    return Optional.ofNullable(context.apps.find(id))
        .map(app -> explainer.explain(app, nowMillis))
        .orElse(List.of());
  }

  /** Says which instance of an app waits for its volume, its port or its node, if one does. */
  public Optional<String> obstacle(AppId id) {
    catchUp();
    return Optional.ofNullable(context.apps.find(id)).flatMap(explainer::obstacle);
  }

  /** An app's headroom, and the reasons why its asks wait. */
  public SchedulingStatus schedulingStatus(AppId id, long nowMillis) {
    List<Reason> reasons = explain(id, nowMillis);
    SchedulerApp app = context.apps.find(id);
    return new SchedulingStatus(
        app == null || !app.running ? Resources.NONE : explainer.headroom(app), reasons);
  }

  /** How many containers the nodes could hold at once if they held nothing else. */
  public int countInEmptyCluster(Resources size, NodeNeeds needs, Placement.Spread spread) {
    return new Shape(context.policy.counted(size), needs, false)
        .timesInEmpty(context.state.nodes(), spread);
  }

  /** Refuses what a queue's maximum would keep waiting for ever. */
  public void requireWithinMaximum(String what, Resources needed, String queue) {
    catchUp();
    new QueueMaximums(context).requireFit(what, needed, queue);
  }

  /** Whether a limit on running apps keeps an app from starting. */
  public boolean isHeldBack(AppId id) {
    catchUp();
    SchedulerApp app = context.apps.find(id);
    return app != null && !app.running;
  }

  public Optional<Preemption> noticeFor(AppId app, long nowMillis) {
    return preemptor.noticeFor(app, nowMillis);
  }

  /**
   * Returns the grace of a container that its master gives back, or nothing if the app has no
   * notice.
   */
  public Optional<Duration> giveBack(Container container, long nowMillis) {
    return preemptor.giveBack(container, nowMillis);
  }

  /** See {@link Replacements#makeWay}. If this returns true, the caller must stop the instance. */
  public boolean makeWay(Container instance, long nowMillis) {
    catchUp();
    return context.replacements.makeWay(instance, nowMillis);
  }

  /** Whether a surplus instance occupies room that another slot of its service waits for. */
  public boolean isInTheWay(Container surplus) {
    catchUp();
    return context.replacements.isInTheWay(surplus);
  }

  /** Brings the indexes up to date with the nodes and apps that have changed in the state. */
  private void catchUp() {
    for (String id = actions.nextChangedNode(); id != null; id = actions.nextChangedNode()) {
      changedSinceRetry = true;
      context.replacements.onNodeChanged(id);
      Node node = context.state.findNode(id).orElse(null);
      Reservation reservation =
          node == null ? null : context.nodes.update(node, actions.takesWork(node)).reservation;
      if (node == null) {
        context.nodes.forget(id);
      } else if (reservation != null) {
        context.reservations.replan(reservation);
      }
      String onlyUser = node == null ? null : node.profile().abilities().onlyUser();
      if (onlyUser != null && !context.shapes.hasNode(onlyUser)) {
        renewShapesOfUsersWithNodes();
      }
    }
    for (AppId id = actions.nextChangedApp(); id != null; id = actions.nextChangedApp()) {
      changedSinceRetry = true;
      update(id);
    }
    context.queues.applyRules(context.nodes.capacity());
    context.apps.startWithinLimits();
    context.replacements.catchUp();
  }

  private void renewShapesOfUsersWithNodes() {
    Set<String> added = context.shapes.setUsersWithNodes(usersWithNodes());
    context.state.appIndex().unsettled().stream()
        .filter(app -> added.contains(app.user()))
        .forEach(app -> update(app.id()));
  }

  private Set<String> usersWithNodes() {
    return context.state.nodes().stream()
        .flatMap(node -> Stream.ofNullable(node.profile().abilities().onlyUser()))
        .collect(Collectors.toSet());
  }

  private void update(AppId id) {
    context.replacements.onAppChanged(id);
    App app = context.state.findApp(id).orElse(null);
    context.apps.update(id, app);
    context.fixedPorts.onAppChanged(id, app);
  }

  /**
   * Serves the first request in turn that fits. Returns how many containers it granted: 0 if it
   * only deferred a request or made a reservation, and -1 if nothing more can be done. {@code
   * skipped} gathers the deferred requests that may reserve, since the queues no longer offer them.
   */
  private int serveNext(List<PendingRequest> skipped, long nowMillis) {
    Mask fitting = context.nodes.fitting();
    if (!context.queues.root.mask.intersects(fitting) && context.reservations.isEmpty()) {
      return -1;
    }
    Mask among = context.shapes.all();
    List<PendingRequest> ahead = new ArrayList<>(skipped);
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
    if (reserveForSkipped(request, ahead, nowMillis)) {
      return 0;
    }
    boolean allowed = request.gangSize() == 1 || context.queues.allows(request);
    List<SchedulerNode> nodes = allowed ? context.selector.choose(request, nowMillis) : List.of();
    if (!nodes.isEmpty()) {
      request.reservesAtMillis = PendingRequest.NEVER;
      return grant(request, nodes, nowMillis);
    }
    defer(request, nowMillis);
    if (allowed
        && context.selector.locality(request, nowMillis) == NodeSelector.Locality.ANYWHERE) {
      skipped.add(request);
      return displace(request) ? serveReservations(nowMillis) : 0;
    }
    return 0;
  }

  private boolean displace(PendingRequest request) {
    return !context.reservations.isEmpty()
        && context.queues.allows(request)
        && context.reservations.displaceFor(request);
  }

  private boolean reserveForSkipped(
      PendingRequest next, List<PendingRequest> ahead, long nowMillis) {
    if (next.shape.size().equals(Resources.NONE)) {
      return false;
    }
    for (PendingRequest request : ahead) {
      if (request.open
          && (request.gangSize() == 1 || context.queues.allows(request))
          && context.reservations.recordSkipped(request, nowMillis)) {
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
              && (request.reservations - 1L) * request.gangSize() < request.left();
      List<SchedulerNode> nodes = valid ? reservation.nodesIfAllFit() : List.of();
      if (!valid || !nodes.isEmpty()) {
        context.reservations.cancel(reservation);
        granted += grantIfSpreadAllows(request, nodes, nowMillis);
      }
    }
    return granted;
  }

  private int servePreemptionTargets(long nowMillis) {
    int granted = 0;
    for (PreemptionTarget target : preemptor.targets()) {
      PendingRequest request = target.isFree() ? target.recipient() : null;
      if (request != null && request.open && context.queues.allowsPreempting(request)) {
        preemptor.release(target);
        if (request.replacement == null) {
          granted += grantIfSpreadAllows(request, target.nodes(), nowMillis);
        } else if (request.replacement.isSeeking()) {
          request.replacement.secure(target.nodes().get(0));
        }
      }
    }
    return granted;
  }

  private int grantIfSpreadAllows(
      PendingRequest request, List<SchedulerNode> nodes, long nowMillis) {
    if (nodes.isEmpty()) {
      return 0;
    }
    AntiAffinity antiAffinity = new AntiAffinity(request, context);
    context.selector.clearAntiAffinity();
    return nodes.stream().allMatch(antiAffinity::allows) ? grant(request, nodes, nowMillis) : 0;
  }

  private int grant(PendingRequest request, List<SchedulerNode> nodes, long nowMillis) {
    return grant(request.app, request.ask, nodes, nowMillis);
  }

  private int grant(
      SchedulerApp app, Asks.@Nullable Progress ask, List<SchedulerNode> nodes, long nowMillis) {
    if (ask != null) {
      context.replacements.onGranted(app, ask.ask().firstTask());
    }
    for (SchedulerNode node : nodes) {
      actions.grant(app.state, ask == null ? null : ask.ask(), node.id(), nowMillis);
      context.reservations.onNodeChanged(node);
    }
    context.apps.refresh(app);
    changedSinceRetry = true;
    return nodes.size();
  }

  /** Takes a request out of its queue's order until {@link #retryDeferred} puts it back. */
  private void defer(PendingRequest request, long nowMillis) {
    request.deferred = true;
    request.localityWaitSinceMillis = Math.min(request.localityWaitSinceMillis, nowMillis);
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

  private void failUnrankedApps(long nowMillis) {
    for (Map.Entry<AppId, String> failed = context.policy.nextFailedApp();
        failed != null;
        failed = context.policy.nextFailedApp()) {
      actions.fail(failed.getKey(), failed.getValue(), nowMillis);
      catchUp();
    }
  }
}
