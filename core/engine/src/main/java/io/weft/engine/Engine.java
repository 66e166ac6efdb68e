package io.weft.engine;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.alerts.AlertManager;
import io.weft.engine.apps.Admission;
import io.weft.engine.apps.AdmissionChecks;
import io.weft.engine.apps.Allocator;
import io.weft.engine.apps.QueueAssignment;
import io.weft.engine.apps.Retention;
import io.weft.engine.apps.Rollouts;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.ServiceChanges;
import io.weft.engine.apps.SourcePinning;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.apps.TaskInput;
import io.weft.engine.apps.TimeLimits;
import io.weft.engine.autoscale.Autoscaler;
import io.weft.engine.bus.AppBuses;
import io.weft.engine.canary.CanaryJudge;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.masters.ExternalMasters;
import io.weft.engine.masters.LateBinding;
import io.weft.engine.masters.MasterCalls;
import io.weft.engine.nodes.Drains;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.nodes.NodeTracker;
import io.weft.engine.proxy.ProxyManager;
import io.weft.engine.query.Reports;
import io.weft.engine.schedules.ScheduleManager;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.tenants.LogRetention;
import io.weft.engine.tenants.StorageQuota;
import io.weft.engine.tenants.TenantManager;
import io.weft.engine.volumes.VolumeManager;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Pin;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The active ResourceManager's state machine, for one epoch.
 *
 * <p>A {@link Caller} says whose request a call is. Whether they may make it is decided before the
 * call, except for a queue's access rules, which the scheduler plugin applies.
 *
 * <p>Each call applies its own entries at once, so the state here runs ahead of the journal. A call
 * that throws a {@link Refusal} has changed nothing. After any other exception, or a failed append,
 * the engine must be discarded and rebuilt from committed state.
 */
public final class Engine {
  private final Ledger ledger;
  private final Lifecycle lifecycle;
  private final NodeLiveness liveness;
  private final NodeTracker nodeTracker;
  private final NodeEventDispatcher nodeEvents;
  private final Drains drains;
  private final VolumeManager volumes;
  private final Allocator allocator;
  private final QueueAssignment queueAssignment;
  private final Rollouts rollouts;
  private final ServiceChanges changes;
  private final CanaryJudge canaries;
  private final Admission admission;
  private final Retention retention;
  private final LateBinding lateBinding;
  private final MasterCalls masterCalls;
  private final ExternalMasters externalMasters;
  private final AppBuses buses;
  private final TenantManager tenants;
  private final LogRetention logs;
  private final ProxyManager proxies;
  private final Autoscaler autoscaler;
  private final AlertManager alerts;
  private final ScheduleManager schedules;
  private final Reports reports;

  public Engine(ClusterState state, long epoch, SchedulerPlugins plugins, EngineLimits limits) {
    ledger = new Ledger(state, limits.state());
    lifecycle = new Lifecycle(ledger, limits);
    buses = new AppBuses(ledger);
    tenants = new TenantManager(ledger, limits.quotas());
    logs = new LogRetention(ledger, limits.quotas());

    liveness = new NodeLiveness(ledger, limits);
    volumes = new VolumeManager(ledger, liveness);
    Consumer<Container> beforeEnd = buses::onContainerEnding;
    nodeTracker =
        new NodeTracker(ledger, liveness, lifecycle, beforeEnd.andThen(volumes::onContainerEnding));
    drains = new Drains(ledger, liveness, lifecycle);
    proxies = new ProxyManager(ledger, liveness, nodeTracker, lifecycle, epoch);

    allocator = new Allocator(ledger, liveness, lifecycle, plugins, epoch);
    queueAssignment = new QueueAssignment(ledger, allocator);
    AdmissionChecks checks = new AdmissionChecks(state, limits.managerPorts());
    rollouts = new Rollouts(ledger, lifecycle, allocator);
    changes = new ServiceChanges(ledger, allocator, queueAssignment, checks, rollouts);
    canaries = new CanaryJudge(ledger, liveness, rollouts);
    admission = new Admission(ledger, allocator, queueAssignment, changes, tenants, checks, limits);
    retention = new Retention(ledger, lifecycle, limits);

    lateBinding = new LateBinding(ledger, lifecycle);
    externalMasters = new ExternalMasters(ledger, lifecycle);
    masterCalls = new MasterCalls(ledger, lifecycle, rollouts, allocator, lateBinding, proxies);

    autoscaler = new Autoscaler(ledger, liveness, rollouts, proxies);
    alerts = new AlertManager(ledger, liveness, limits, epoch);
    schedules = new ScheduleManager(ledger, lifecycle, admission, alerts);
    nodeEvents =
        new NodeEventDispatcher(
            ledger,
            lifecycle,
            liveness,
            nodeTracker,
            masterCalls,
            buses,
            proxies,
            volumes,
            autoscaler,
            alerts);
    reports = new Reports(ledger, liveness, allocator, proxies, epoch);
  }

  /** Makes one decision about the ResourceManagers themselves. */
  public Decision<Boolean> withManagers(Consumer<ManagerChanges> call) {
    call.accept(new ManagerChanges(ledger));
    return close(true);
  }

  public Decision<SubmitReport> submit(SubmitRequest request, long nowMillis) {
    SubmitReport report = admission.submit(request, nowMillis);
    if (ledger.entryCount() > 0) {
      // An external master has not connected yet, so its timeout starts with the submit.
      externalMasters.onDisconnected(app(report.id()));
    }
    return close(report);
  }

  public Decision<DryRunReport> dryRun(SubmitRequest request, long nowMillis) {
    return close(admission.dryRun(request, nowMillis));
  }

  /**
   * Submits an ended app again. With {@code onlyFailed}, the new app inherits the tasks that
   * succeeded, and their outputs.
   */
  public Decision<SubmitReport> rerun(
      Caller caller,
      AppId id,
      boolean onlyFailed,
      @Nullable String idempotencyKey,
      long nowMillis) {
    return close(admission.rerun(caller, app(id), onlyFailed, idempotencyKey, nowMillis));
  }

  public Decision<AppId> offerStdin(AppId id, int attempt) {
    return close(TaskInput.offer(ledger, app(id), attempt));
  }

  public Decision<AppId> noteUnreadStdin(AppId id, int attempt) {
    return close(TaskInput.noteUnread(ledger, app(id), attempt));
  }

  public Decision<SubmitReport> scale(
      Caller caller, AppId id, @Nullable String service, int instances, long nowMillis) {
    return close(changes.scale(caller, app(id), service, instances, nowMillis));
  }

  /** Makes one decision about the version that an app's services run. */
  public <R> Decision<R> withVersions(AppId id, BiFunction<ServiceChanges, App, R> call) {
    return close(call.apply(changes, app(id)));
  }

  /** Drains a node by a deadline. With a null deadline, the node takes work again. */
  public Decision<NodeReport> drain(
      Caller caller, String node, @Nullable Long byMillis, long nowMillis) {
    return close(reports.report(drains.setDeadline(caller, node, byMillis, nowMillis)));
  }

  /** Forgets a node that is out of touch. The reply is the node as it was until then. */
  public Decision<NodeReport> forgetNode(Caller caller, String id, long nowMillis) {
    Node node = NodeTracker.named(ledger.state(), id);
    NodeReport last = reports.report(node);
    nodeTracker.expire(node, nowMillis);
    // The scheduler gives up a node's room and reservations only when it sees that node lost.
    allocator.place(0, nowMillis);
    nodeTracker.forget(caller, id, nowMillis);
    if (node.isDraining()) {
      drains.notifyMasters();
    }
    return close(last);
  }

  public Decision<AppReport> kill(Caller caller, AppId id, long nowMillis) {
    App app = app(id);
    lifecycle.killApp(caller, app, nowMillis);
    return close(reports.summary(app));
  }

  public Decision<AppReport> move(Caller caller, AppId id, String queue, long nowMillis) {
    App app = app(id);
    queueAssignment.move(caller, app, queue, nowMillis);
    return close(reports.summary(app));
  }

  public Decision<AppReport> prioritize(Caller caller, AppId id, int priority, long nowMillis) {
    App app = app(id);
    queueAssignment.prioritize(caller, app, priority, nowMillis);
    return close(reports.summary(app));
  }

  public Decision<AppReport> withTimeLimits(Function<TimeLimits, App> call, long nowMillis) {
    return close(reports.withTimeLimits(call.apply(new TimeLimits(ledger, lifecycle)), nowMillis));
  }

  /** Puts a queue file in force. Apps stay in their queues, and containers keep running. */
  public Decision<QueueFileReport> applyQueues(Caller caller, QueueConfig config, long nowMillis) {
    return close(allocator.apply(caller, config, nowMillis));
  }

  /** Lets a follower read {@link Reports#updates} of an app, until it calls {@link #unfollow}. */
  public Decision<AppId> follow(AppId id) {
    ledger.follow(app(id).id());
    return close(id);
  }

  public void unfollow(AppId app) {
    ledger.unfollow(app);
  }

  /** Begins a new attempt of an app's external master, and returns the attempt's number. */
  public Decision<Integer> attachMaster(AppId id) {
    return close(externalMasters.attach(app(id)));
  }

  /** Notes that an external master receives its events, until {@link #onMasterDisconnected}. */
  public Decision<AppId> onMasterConnected(AppId id, int attempt) {
    externalMasters.onConnected(app(id), attempt);
    return close(id);
  }

  public Decision<Boolean> onMasterDisconnected(AppId app) {
    ledger.state().findApp(app).ifPresent(externalMasters::onDisconnected);
    return close(true);
  }

  /**
   * Answers a call of an external master. The answer is also sent among the master's events. Until
   * a master has attached, the attempt is 0.
   */
  public Decision<MasterEvent.Answered> callAsMaster(
      AppId id, int attempt, long number, MasterCall call, long nowMillis) {
    return close(masterCalls.answerExternal(app(id), attempt, number, call, nowMillis));
  }

  /** Makes one decision about a user's uploads, tokens or usage. */
  public <R> Decision<R> withTenants(Function<TenantManager, R> call) {
    return close(call.apply(tenants));
  }

  /** Makes one decision about the files that users keep on the ResourceManagers' disks. */
  public <R> Decision<R> withStorage(Function<StorageQuota, R> call) {
    return close(call.apply(new StorageQuota(ledger, tenants)));
  }

  public <R> Decision<R> withVolumes(Function<VolumeManager, R> call) {
    return close(call.apply(volumes));
  }

  public <R> Decision<R> withSchedules(Function<ScheduleManager, R> call) {
    return close(call.apply(schedules));
  }

  public <R> Decision<R> withAlerts(Function<AlertManager, R> call) {
    return close(call.apply(alerts));
  }

  /** Makes one decision about collected logs. */
  public <R> Decision<R> withLogs(Function<LogRetention, R> call) {
    return close(call.apply(logs));
  }

  /** Settles which content a container must find at a URL. See {@link SourcePinning#pin}. */
  public Decision<Optional<Pin>> pin(ContainerId container, String source, @Nullable Pin found) {
    return close(new SourcePinning(ledger).pin(container, source, found));
  }

  /** Opens a node's session, and reconciles its containers with the ones granted to it. */
  public Decision<Boolean> join(NodeProfile node, List<NodeEvent> containers, long nowMillis) {
    nodeTracker.join(node, nowMillis);
    nodeEvents.dispatch(node.id(), containers, nowMillis);
    nodeTracker.reconcile(node.id(), NodeEvent.containersIn(containers), nowMillis);
    return close(true);
  }

  /**
   * Handles a node's events. An empty list is a heartbeat. The reply is whether the node has a
   * session.
   */
  public Decision<Boolean> onNodeEvents(String node, List<NodeEvent> events, long nowMillis) {
    boolean hasSession = liveness.onHeartbeat(node);
    if (hasSession) {
      nodeEvents.dispatch(node, events, nowMillis);
    }
    return close(hasSession);
  }

  /**
   * Handles a heartbeat without a decision, which is possible while the node is in touch. If this
   * returns false, call {@link #onNodeEvents} instead.
   */
  public boolean tryHeartbeat(String node) {
    return liveness.tryHeartbeat(node);
  }

  /** Notes the nodes that were heard during the time that the next {@link #tick} lets pass. */
  public void onHeartbeats(List<String> nodes) {
    liveness.onHeartbeats(nodes);
  }

  /** Notes that a node's session broke. The node gets no work until it joins again. */
  public void disconnect(String node) {
    liveness.endSession(node);
  }

  /** Like {@link #disconnect}, for a node that stops on purpose and so gets longer to return. */
  public void deregister(String node) {
    liveness.deregister(node);
  }

  /**
   * Lets time pass. Call it several times a second, with the time since the last call by a
   * monotonic clock. A long gap means that the ResourceManager was paused, which loses no node.
   */
  public Decision<Boolean> tick(long elapsedMillis, long nowMillis) {
    nodeTracker.tick(elapsedMillis, nowMillis);
    rollouts.perNodeSlots().tick();
    drains.tick(nowMillis);
    buses.tick(nowMillis);
    proxies.tick(elapsedMillis);
    ledger.traffic().tick(elapsedMillis);
    canaries.tick(elapsedMillis, nowMillis);
    autoscaler.tick(elapsedMillis, nowMillis);
    externalMasters.tick(elapsedMillis, nowMillis);
    schedules.tick(elapsedMillis, nowMillis);
    alerts.tick(elapsedMillis, nowMillis);
    tenants.tick(nowMillis);
    logs.tick(nowMillis);
    retention.tick(nowMillis);
    if (reports.history().tick(nowMillis)) {
      ledger.changed();
    }
    return close(true);
  }

  /** Grants up to {@code maxGrants} containers. The reply is whether more may fit. */
  public Decision<Boolean> place(int maxGrants, long nowMillis) {
    lateBinding.sweep(nowMillis);
    boolean moreMayFit = allocator.place(maxGrants, nowMillis);
    proxies.reconcile(nowMillis);
    return close(moreMayFit);
  }

  /**
   * Gives read access to the state. Like a reply, what is read may be sent only after all earlier
   * entries are committed.
   */
  public Reports reports() {
    return reports;
  }

  private App app(AppId id) {
    return ledger.state().findApp(id).orElseThrow(() -> Refusal.notFound(id + " is forgotten"));
  }

  private <R> Decision<R> close(R reply) {
    return ledger.close(reply);
  }
}
