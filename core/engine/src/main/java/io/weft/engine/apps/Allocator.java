package io.weft.engine.apps;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Preemption;
import io.weft.api.Refusal;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EventRecorder;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.Lifecycle;
import io.weft.engine.nodes.NodeLiveness;
import io.weft.engine.scheduling.GuardedPolicy;
import io.weft.engine.scheduling.Scheduler;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Node;
import io.weft.engine.volumes.VolumeClaims;
import io.weft.protocol.Caller;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.report.QueueFileReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the scheduler of the queue file that is in force, and carries out what it decides. */
public final class Allocator implements Scheduler.Actions {
  private final Ledger ledger;
  private final ClusterState state;
  private final NodeLiveness liveness;
  private final Lifecycle lifecycle;
  private final SchedulerPlugins plugins;
  private final SizeChecks sizes;
  private final VolumeClaims volumes;
  private final long epoch;
  private GuardedPolicy policy;
  private Scheduler scheduler;
  private @Nullable String fallback;

  public Allocator(
      Ledger ledger,
      NodeLiveness liveness,
      Lifecycle lifecycle,
      SchedulerPlugins plugins,
      long epoch) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.liveness = liveness;
    this.lifecycle = lifecycle;
    this.plugins = plugins;
    this.sizes = new SizeChecks(state, this);
    this.volumes = new VolumeClaims(ledger);
    this.epoch = epoch;
    SchedulerPlugins.Loaded loaded = plugins.configured();
    try {
      loaded = state.queues().map(applied -> plugins.load(applied.config())).orElse(loaded);
    } catch (Refusal refusal) {
      // Scheduling by other rules is better than not at all.
      fallback =
          "this ResourceManager cannot load the applied queue file, and uses its own settings: "
              + refusal.getMessage();
      ledger.emit(new Effect.RaiseAlert(Effect.Alert.QUEUE_FILE, fallback));
    }
    policy = loaded.policy().anew();
    scheduler = new Scheduler(state, policy, this);
  }

  GuardedPolicy policy() {
    return policy;
  }

  /** The queue file by which this engine schedules. */
  public QueueConfig queueFile() {
    return state
        .queues()
        .filter(applied -> fallback == null)
        .map(Entry.QueuesApplied::config)
        .orElse(plugins.configuredFile());
  }

  public SizeChecks sizes() {
    return sizes;
  }

  public Scheduler scheduler() {
    return scheduler;
  }

  /** Whether a node is in touch, so that the state of its containers is recent. */
  public boolean isInTouch(String node) {
    return liveness.isInTouch(node);
  }

  /** Grants up to {@code maxGrants} containers, and returns whether more may fit. */
  public boolean place(int maxGrants, long nowMillis) {
    // No preemption while nodes have yet to join: their absence may be why a queue lacks room.
    return scheduler.place(maxGrants, !liveness.awaitsNodes(), nowMillis);
  }

  /** Puts a queue file in force, with a new scheduler. */
  public QueueFileReport apply(Caller caller, QueueConfig config, long nowMillis) {
    SchedulerPlugins.Loaded loaded = plugins.load(config);
    QueueFileReport report = loaded.report();
    List<String> warnings = new ArrayList<>(report.warnings());
    scheduler.queues().stream()
        .filter(
            queue ->
                queue.declared() && queue.apps() > 0 && !report.queues().contains(queue.name()))
        .forEach(
            queue ->
                warnings.add(
                    queue.name()
                        + " is no longer declared, and stays until its "
                        + queue.apps()
                        + " live app(s) end or are moved"));
    policy = loaded.policy();
    ledger.record(new Entry.QueuesApplied(report.scheduler(), config));
    scheduler = new Scheduler(state, policy, this);
    if (fallback != null) {
      fallback = null;
      ledger.emit(new Effect.ClearAlert(Effect.Alert.QUEUE_FILE));
    }
    String message = "the queues of " + config.root().source() + " were put in force";
    ledger.events().recordClusterAction(caller, "queues", null, message, nowMillis);
    return new QueueFileReport(report.scheduler(), report.queues(), warnings);
  }

  @Override
  public void grant(App app, @Nullable Ask ask, String node, long nowMillis) {
    Entry.ContainerGranted grant =
        new Entry.ContainerGranted(
            app.id(),
            ask == null ? null : ask.key(),
            state.nextContainerId(epoch),
            node,
            nowMillis);
    if (ask != null) {
      volumes.claim(app, ask, grant);
    }
    lifecycle.grant(app, ask, grant);
  }

  @Override
  public void giveNotice(AppId app, Preemption notice, long nowMillis) {
    ledger
        .events()
        .record(
            state.app(app),
            "preempted",
            "must give back "
                + EventRecorder.containers(notice.containers().size())
                + " in "
                + state.app(app).queue(),
            nowMillis);
    lifecycle.notifyMaster(state.app(app), new MasterEvent.Preempting(notice));
  }

  @Override
  public void preempt(Container container) {
    lifecycle.preempt(container, Duration.ZERO);
  }

  @Override
  public void fail(AppId app, String reason, long nowMillis) {
    lifecycle.failApp(app, reason, nowMillis);
  }

  @Override
  public boolean takesWork(Node node) {
    return liveness.takesWork(node);
  }

  @Override
  public @Nullable String nextChangedNode() {
    return ledger.nextNodeToIndex();
  }

  @Override
  public @Nullable AppId nextChangedApp() {
    return ledger.nextAppToRank();
  }
}
