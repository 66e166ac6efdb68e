package io.weft.engine;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.Durations;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.engine.apps.Admission;
import io.weft.engine.apps.Allocator;
import io.weft.engine.apps.QueueAssignment;
import io.weft.engine.apps.Retention;
import io.weft.engine.apps.Rollouts;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SourcePinning;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.bus.AppBuses;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.masters.ExternalMasters;
import io.weft.engine.masters.LateBinding;
import io.weft.engine.masters.MasterCalls;
import io.weft.engine.nodes.Drains;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import io.weft.engine.tenants.LogRetention;
import io.weft.engine.tenants.StorageQuota;
import io.weft.engine.tenants.TenantManager;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.Pin;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.QueueFileReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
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
  private final Reports reports;
  private final Admission admission;
  private final Lifecycle lifecycle;
  private final NodeTracker nodeTracker;
  private final Allocator allocator;

  private final Rollouts rollouts;
  private final Drains drains;
  private final AppBuses buses;
  private final QueueAssignment queueAssignment;
  private final MasterCalls masterCalls;
  private final LateBinding lateBinding;
  private final ExternalMasters externalMasters;
  private final EventRecorder events;
  private final TenantManager tenants;
  private final LogRetention logs;
  private final Retention retention;
  private final long epoch;

  public Engine(ClusterState state, long epoch, SchedulerPlugins plugins, EngineLimits limits) {
    ledger = new Ledger(state, limits.state());
    NodeLiveness liveness = new NodeLiveness(ledger, limits);
    this.epoch = epoch;
    tenants = new TenantManager(ledger, limits.quotas());
    logs = new LogRetention(ledger, limits.quotas());
    events = ledger.events();

    lifecycle = new Lifecycle(ledger, limits);
    retention = new Retention(ledger, lifecycle, limits);
    allocator = new Allocator(ledger, liveness, lifecycle, plugins, epoch);
    reports = new Reports(ledger, liveness, allocator, epoch);
    rollouts = new Rollouts(ledger, lifecycle, allocator);
    queueAssignment = new QueueAssignment(ledger, allocator);
    admission = new Admission(ledger, allocator, queueAssignment, rollouts, tenants, limits);
    drains = new Drains(ledger, liveness, lifecycle);
    buses = new AppBuses(ledger);
    lateBinding = new LateBinding(ledger, lifecycle);
    externalMasters = new ExternalMasters(ledger, lifecycle);
    masterCalls = new MasterCalls(ledger, admission, lifecycle, rollouts, allocator, lateBinding);
    nodeTracker = new NodeTracker(ledger, liveness, lifecycle, masterCalls, buses);
  }

  /** Notes which ResourceManager has this epoch. */
  public Decision<Boolean> recordActivation(String manager, long nowMillis) {
    events.record((String) null, "active", manager + " became active at epoch " + epoch, nowMillis);
    return close(true);
  }

  public Decision<SubmitReport> submit(SubmitRequest request, long nowMillis) {
    SubmitReport report = admission.admit(request, nowMillis);
    App app = ledger.state().app(report.id());
    if (ledger.entryCount() > 0) {
      externalMasters.onDisconnected(app);
    }
    if (report.revision() == 1) {
      events.recordAction(
          request.caller(), "submitted", app, "was submitted to " + app.queue(), nowMillis);
    } else {
      events.recordAction(
          request.caller(),
          "updated",
          app,
          "was updated to version " + report.version(),
          nowMillis);
    }
    return close(report);
  }

  /** With {@code onlyFailed}, the new app inherits the tasks that succeeded, and their outputs. */
  public Decision<SubmitReport> rerun(
      Caller caller,
      AppId id,
      boolean onlyFailed,
      @Nullable String idempotencyKey,
      long nowMillis) {
    App earlier = app(id);
    SubmitReport report = admission.rerun(caller, earlier, onlyFailed, idempotencyKey, nowMillis);
    events.recordAction(
        caller,
        "submitted",
        ledger.state().app(report.id()),
        "was submitted as a rerun of " + earlier.id(),
        nowMillis);
    return close(report);
  }

  public Decision<SubmitReport> scale(
      Caller caller, AppId id, @Nullable String service, int instances, long nowMillis) {
    App app = app(id);
    if (app.spec().services().stream()
        .anyMatch(
            each ->
                (service == null || each.name().equals(service)) && instances > each.instances())) {
      queueAssignment.requireAccess(caller, app);
    }
    SubmitReport report = rollouts.scale(app, service, instances);
    events.recordAction(
        caller,
        "scaled",
        app,
        "was scaled to " + instances + (service == null ? "" : " of " + service),
        nowMillis);
    return close(report);
  }

  public Decision<SubmitReport> rollBack(
      Caller caller, AppId id, @Nullable String idempotencyKey, long nowMillis) {
    App app = app(id);
    queueAssignment.requireAccess(caller, app);
    SubmitReport report = rollouts.rollBack(app, idempotencyKey);
    events.recordAction(
        caller, "rolled-back", app, "was rolled back to version " + report.version(), nowMillis);
    return close(report);
  }

  /** Empties a node by a deadline, or with none, lets it take work again. */
  public Decision<NodeReport> drain(
      Caller caller, String node, @Nullable Long byMillis, long nowMillis) {
    Node changed = drains.setDeadline(node, byMillis);
    if (byMillis == null) {
      events.recordAction(caller, "resumed", node, node + " was resumed", nowMillis);
    } else {
      events.recordAction(
          caller,
          "drained",
          node,
          node
              + " was told to drain within "
              + Durations.format(Duration.ofMillis(byMillis - nowMillis)),
          nowMillis);
    }
    drains.tick(nowMillis);
    return close(reports.report(changed));
  }

  public Decision<AppReport> kill(Caller caller, AppId id, long nowMillis) {
    App app = app(id);
    lifecycle.endApp(
        app,
        new Outcome(AppState.KILLED, Exit.CODE_KILLED, "killed by " + caller.user()),
        nowMillis);
    events.recordAction(caller, "killed", app, "was killed", nowMillis);
    return close(reports.summary(app));
  }

  public Decision<AppReport> move(Caller caller, AppId id, String queue, long nowMillis) {
    App app = app(id);
    queueAssignment.move(caller, app, queue);
    events.recordAction(caller, "moved", app, "was moved to " + app.queue(), nowMillis);
    return close(reports.summary(app));
  }

  public Decision<AppReport> prioritize(Caller caller, AppId id, int priority, long nowMillis) {
    App app = app(id);
    queueAssignment.prioritize(app, priority);
    events.recordAction(
        caller, "prioritized", app, "was given the priority " + app.priority(), nowMillis);
    return close(reports.summary(app));
  }

  /** Puts a queue file in force. Apps stay in their queues, and containers keep running. */
  public Decision<QueueFileReport> applyQueues(Caller caller, QueueConfig config, long nowMillis) {
    QueueFileReport report = allocator.apply(config);
    events.recordAction(
        caller,
        "queues",
        (String) null,
        "the queues of " + config.root().source() + " were put in force",
        nowMillis);
    return close(report);
  }

  /** Lets a follower read {@link Reports#updates} of an app, until it calls {@link #unfollow}. */
  public Decision<AppId> follow(AppId id) {
    ledger.follow(app(id).id());
    return close(id);
  }

  public void unfollow(AppId app) {
    ledger.unfollow(app);
  }

  /** Begins an attempt of a master that runs outside the cluster, and returns its number. */
  public Decision<Integer> attachMaster(AppId id) {
    return close(externalMasters.attach(app(id)));
  }

  /** Notes that such a master listens, until it has {@link #onMasterDisconnected}. */
  public Decision<AppId> onMasterConnected(AppId id, int attempt) {
    App app = app(id);
    externalMasters.onConnected(app, attempt);
    return close(app.id());
  }

  public Decision<Boolean> onMasterDisconnected(AppId app) {
    ledger.state().findApp(app).ifPresent(externalMasters::onDisconnected);
    return close(true);
  }

  /**
   * Takes one of its calls. The answer is among its events. Before any has attached, the attempt is
   * 0.
   */
  public Decision<MasterEvent.Answered> callAsMaster(
      AppId id, int attempt, long number, MasterCall call, long nowMillis) {
    App app = app(id);
    ExternalMasters.requireCurrent(app, attempt);
    MasterEvent.Answered answer = masterCalls.answer(app, number, call, nowMillis);
    lifecycle.notifyMaster(app, answer);
    return close(answer);
  }

  /** Decides on a user's uploads, tokens or usage. */
  public <R> Decision<R> withTenants(Function<TenantManager, R> call) {
    return close(call.apply(tenants));
  }

  /** Decides on what users keep on the disk. */
  public <R> Decision<R> withStorage(Function<StorageQuota, R> call) {
    return close(call.apply(new StorageQuota(ledger, tenants)));
  }

  /** Decides on collected logs. */
  public <R> Decision<R> withLogs(Function<LogRetention, R> call) {
    return close(call.apply(logs));
  }

  /** Settles the content behind a URL of a container's. See {@link SourcePinning#pin}. */
  public Decision<Optional<Pin>> pin(ContainerId container, String source, @Nullable Pin found) {
    return close(new SourcePinning(ledger).pin(container, source, found));
  }

  /** Opens a node's session, and reconciles its containers with the ones granted to it. */
  public Decision<Boolean> join(NodeProfile node, List<NodeEvent> containers, long nowMillis) {
    nodeTracker.join(node, containers, nowMillis);
    return close(true);
  }

  /** Takes a node's events, or with none, its heartbeat. The reply is whether it has a session. */
  public Decision<Boolean> onNodeEvents(String node, List<NodeEvent> events, long nowMillis) {
    return close(nodeTracker.onEvents(node, events, nowMillis));
  }

  /**
   * Takes the heartbeat of a node that is in touch, which decides nothing. Returns false for any
   * other.
   */
  public boolean tryHeartbeat(String node) {
    return nodeTracker.tryHeartbeat(node);
  }

  /** Notes that a node's session broke. It gets no work until it joins again. */
  public void disconnect(String node) {
    nodeTracker.disconnect(node);
  }

  /** As {@link #disconnect}, for a node that stops on purpose. It gets longer to return. */
  public void deregister(String node) {
    nodeTracker.deregister(node);
  }

  /**
   * Lets time pass. Call it several times a second, with the time since the last call by a
   * monotonic clock. A long gap means that the ResourceManager was paused, which loses no node.
   */
  public Decision<Boolean> tick(long elapsedMillis, long nowMillis) {
    nodeTracker.tick(elapsedMillis, nowMillis);
    drains.tick(nowMillis);
    buses.tick(nowMillis);
    externalMasters.tick(elapsedMillis, nowMillis);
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
    return close(allocator.place(maxGrants, nowMillis));
  }

  /**
   * Reads from the state. Like a reply, what is read may leave only after all earlier entries
   * commit.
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
