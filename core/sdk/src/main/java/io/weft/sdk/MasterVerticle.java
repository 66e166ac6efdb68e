package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.api.AppProgress;
import io.weft.api.Ask;
import io.weft.api.Canaries;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Preemption;
import io.weft.api.Reason;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Revision;
import io.weft.api.Upstream;
import io.weft.protocol.Blob;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.master.SchedulingStatus;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterCheckpoint;
import io.weft.sdk.internal.MasterSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The base class of an ApplicationMaster, which asks for containers and decides what follows their
 * exits. Implement {@link #onStart}, and begin there with {@link #run}, {@link #ask} or {@link
 * #pool}.
 *
 * <p>A master may die at any time. The next master starts from the last {@link #checkpoint}, and is
 * given every exit since then again. Asks belong to the app and are known by their keys, so a
 * master that answers the same exits with the same asks needs no code for recovery.
 *
 * <p>The handlers ({@code on...}) run on the verticle's context, and the other methods must be
 * called on that context. A handler that throws or blocks fails this attempt. Calls to the cluster
 * are applied in order, and outlast a ResourceManager's outage.
 */
public abstract class MasterVerticle extends VerticleBase {
  /** The automatic checkpoint serves only to limit the exits that the next master replays. */
  private static final int EXITS_PER_CHECKPOINT = 200;

  private final List<WorkerPool> pools = new ArrayList<>();
  private MasterChannel channel;
  private MasterSession session;

  @SuppressWarnings("NullAway.Init") // Set before onStart.
  private Attempt attempt;

  @SuppressWarnings("NullAway.Init") // Set before onStart.
  private Runs runs;

  private @Nullable Blob savedState;
  private @Nullable Blob acceptedState;

  /** Called once, before any other handler. */
  protected abstract void onStart(Attempt attempt);

  /**
   * Called once for each container that ends, in the order in which they ended. The cluster keeps
   * exits until a {@link #checkpoint} covers them, so a master that overrides this method should
   * save a checkpoint every few thousand exits.
   */
  protected void onExit(Container container, Exit exit) {
    if (session.exitsDelivered() % EXITS_PER_CHECKPOINT == 0) {
      save();
    }
  }

  /**
   * Called for each container that is granted for an ask without a launch. Call {@link #launch} or
   * {@link #stopContainer} for the container within a minute.
   */
  protected void onGranted(Container container) {
    throw new IllegalStateException(
        "the ask '" + container.ask() + "' names no launch, so override onGranted");
  }

  /**
   * Called when a container is granted, becomes ready or is told to stop. The same state may be
   * reported twice, and a state that has already passed may be skipped.
   */
  protected void onChange(Container container) {}

  /** Called when a node joins, begins to drain or is lost. */
  protected void onNode(ClusterNode node) {}

  /**
   * Called, perhaps several times, when the cluster needs resources back from the app. The master
   * may save its work, and then {@link #giveBack} the containers in the notice or others. By
   * default, the containers in the notice are given back at once.
   */
  protected void onPreemption(Preemption notice) {
    notice.containers().forEach(this::giveBack);
  }

  /**
   * Called when the cluster refuses an ask, a launch or a checkpoint. By default the app fails, so
   * that it does not wait for ever.
   */
  protected void onRefusal(Refusal refusal) {
    finish(Outcome.failed(1, refusal.getMessage()));
  }

  /**
   * In an app with services, called after {@link #onStart}, and whenever the owner may have changed
   * the app's spec.
   *
   * @param acceptedVersion the last version that a master accepted, or 0
   */
  protected void onRevision(Revision revision, int acceptedVersion) {}

  /** Called in place of {@link #onRevision} while an update waits for its promotion. */
  protected void onCanaries(Canaries canaries) {}

  /** In an app with per-node services, called with the node of each index of each such service. */
  protected void onNodeSlots(Map<String, Map<Integer, String>> byService) {}

  /** In an app with services, called with the ids of all nodes that are being drained. */
  protected void onDraining(Set<String> nodes) {}

  /**
   * In an app with services, called with those of the services that it uses which have an address.
   * An instance that uses any other cannot start yet.
   */
  protected void onUpstreams(Set<Upstream> available) {}

  /** As {@link #run(Ask, int)}, with no retries. */
  protected final Future<Void> run(Ask ask) {
    return run(ask, 0);
  }

  /**
   * Asks for containers, and returns a future that completes once every task has succeeded.
   *
   * <p>A task that the cluster stops or loses runs again. A task that fails by itself runs again on
   * another node, up to {@code retries} times. If a task fails more often, or a gang loses any
   * member, the other tasks are stopped and the future fails with a {@link TaskFailure}.
   */
  protected final Future<Void> run(Ask ask, int retries) {
    return runs.start(ask, retries);
  }

  /**
   * Asks for containers, and leaves their exits to {@link #onExit}. The ask is refused if no node
   * can ever fit such a container.
   */
  protected final Future<Void> ask(Ask ask) {
    return callReportingRefusal(new MasterCall.AddAsk(ask));
  }

  /**
   * Withdraws what is left of an {@link #ask}. Containers may still be granted until the future
   * completes.
   */
  protected final Future<Void> cancel(String askKey) {
    return session.call(new MasterCall.CancelAsk(askKey));
  }

  /** Starts work in a container from {@link #onGranted}. Only a container's first launch counts. */
  protected final Future<Void> launch(ContainerId container, Launch launch) {
    return callReportingRefusal(new MasterCall.Bind(container, launch));
  }

  /**
   * Returns a launch of a command, with the {@code files}, {@code env}, {@code secrets} and {@code
   * image} of the master's spec. Like the master, it runs in the working directory and without the
   * image's entrypoint.
   */
  protected final Launch command(String... command) {
    return ChildLaunches.ofCommand(ownLaunch(), List.of(command));
  }

  /**
   * Returns a launch of a verticle from the master's own jars. The verticle joins the app's bus,
   * and has the master's image, or needs the same version of Java as the master.
   */
  protected final Launch verticle(Class<? extends Deployable> type, JsonObject config) {
    return ChildLaunches.ofVerticle(ownLaunch(), type.getName(), config.encode());
  }

  /**
   * Makes a pool of {@link PoolWorker}s. Call this in {@link #onStart}, so that the pool finds the
   * workers of an earlier attempt.
   */
  protected final WorkerPool pool(WorkerOptions options) {
    if (!channel.isOnAppBus()) {
      throw new IllegalStateException(
          "a pool needs the app's event bus, which a master that is simulated or runs outside the cluster is not on");
    }
    WorkerPool pool = new WorkerPool(vertx, session, channel::uptimeMillis, attempt, options);
    pools.add(pool);
    return pool;
  }

  /** Stops a container, which gets its grace period. {@link #onExit} follows. */
  protected final Future<Void> stopContainer(ContainerId container) {
    return session.call(new MasterCall.StopContainer(container));
  }

  /**
   * Stops a container after {@link #onPreemption}. The container gets what is left of the notice's
   * grace, and exits as {@link ExitCause#PREEMPTED}. Nothing happens if the cluster has ceased to
   * need the resources.
   */
  protected final Future<Void> giveBack(ContainerId container) {
    return session.call(new MasterCall.GiveBack(container));
  }

  /** Returns all nodes of the cluster, as they were last reported to this master. */
  protected final List<ClusterNode> nodes() {
    return session.nodes();
  }

  /**
   * Returns the resources that are free, within the maximums of the app's queues. Other apps may
   * take them first.
   */
  protected final Future<Resources> headroom() {
    return session.inquire().map(SchedulingStatus::headroom);
  }

  /** Returns a reason for each ask that waits. */
  protected final Future<List<Reason>> why() {
    return session.inquire().map(SchedulingStatus::reasons);
  }

  /** Shows users the app's progress. Call this as often as you like. */
  protected final void report(double fraction, String status) {
    report(new AppProgress(fraction, status, null));
  }

  /** As {@link #report(double, String)}, with progress that may have a link. */
  protected final void report(AppProgress progress) {
    session.report(progress);
  }

  /**
   * Saves state for the next master, which finds it in {@link Attempt#checkpoint}. The state must
   * account for every exit that {@link #onExit} has been given. The limit is a little under 1 MiB.
   */
  protected final Future<Void> checkpoint(Buffer state) {
    Blob proposed = new Blob(state.getBytes());
    savedState = proposed;
    // A later checkpoint may be under way, and a refusal of this one must not undo it.
    return save()
        .onSuccess(saved -> acceptedState = proposed)
        .onFailure(
            refused -> savedState = proposed.equals(savedState) ? acceptedState : savedState);
  }

  /** Ends the app, which stops its containers and this master. */
  protected final Future<Void> finish(Outcome outcome) {
    return session.call(new MasterCall.Finish(outcome));
  }

  /**
   * Ends the app when a future completes, with its success or failure. A result that is a string
   * becomes the app's message.
   */
  protected final void finishWhen(Future<?> work) {
    work.onComplete(
        result -> finish(Outcome.succeeded(result instanceof String message ? message : "")),
        cause ->
            finish(
                cause instanceof TaskFailure failure
                    ? Outcome.failed(failure.exitCode(), String.valueOf(failure.getMessage()))
                    : Outcome.failed(1, cause.toString())));
  }

  /**
   * In an app with services, declares that the app has reached a revision. Later failures revert to
   * this revision. A new version is refused while an instance's node is out of touch, or while no
   * checkpoint covers an instance's failure. Before a promotion, it says that the canaries are
   * ready.
   */
  protected final Future<Void> accept(Revision revision) {
    return session.call(new MasterCall.AcceptRevision(revision.number()));
  }

  /**
   * In an app with services, stops an instance as planned. A ready instance is stopped only if
   * another has taken its place, or if there is certain to be room for its successor. Otherwise
   * nothing happens, and the master may try again. {@link #onChange} reports a stop.
   */
  protected final Future<Void> retire(ContainerId instance) {
    return session.call(new MasterCall.Retire(instance));
  }

  /**
   * Gives up a revision's version. The app reverts to the last accepted version, or fails if there
   * is none.
   */
  protected final Future<Void> reject(Revision revision, String reason) {
    return session.call(new MasterCall.RejectVersion(revision.version(), reason));
  }

  /**
   * Reads a monotonic clock, for measuring time. In the simulator, the clock shows virtual time.
   */
  protected final long uptimeMillis() {
    return channel.uptimeMillis();
  }

  @Override
  public final Future<?> start() {
    channel = MasterChannel.of(context);
    session = new MasterSession(this::handleRegistered, this::handleExit, this::handleEvent);
    channel.open(session);
    return Future.succeededFuture();
  }

  private void handleRegistered(MasterEvent.Registered registered) {
    MasterCheckpoint saved = MasterCheckpoint.of(registered.checkpoint());
    savedState = saved.state();
    acceptedState = savedState;
    runs = new Runs(session, saved.runs());
    attempt = new Attempt(registered, savedState);
    onStart(attempt);
  }

  private void handleExit(Container container, Exit exit) {
    runs.onExit(container);
    pools.forEach(pool -> pool.onExit(container, exit));
    onExit(container, exit);
  }

  private void handleEvent(MasterEvent event) {
    if (event instanceof MasterEvent.Changed changed) {
      runs.onChange(changed.container());
      pools.forEach(pool -> pool.onChange(changed.container()));
      onChange(changed.container());
    } else if (event instanceof MasterEvent.Granted granted) {
      onGranted(granted.container());
    } else if (event instanceof MasterEvent.NodeChanged changed) {
      onNode(changed.node());
    } else if (event instanceof MasterEvent.Preempting preempting) {
      onPreemption(preempting.notice());
    } else if (event instanceof MasterEvent.NodeSlots slots) {
      onNodeSlots(slots.byService());
    } else if (event instanceof MasterEvent.Revised revised && attempt.spec().hasServices()) {
      if (revised.stable() == null) {
        onRevision(revised.revision(), revised.acceptedVersion());
      } else {
        onCanaries(new Canaries(revised.revision(), revised.stable(), revised.canariesReady()));
      }
    } else if (event instanceof MasterEvent.Draining draining && attempt.spec().hasServices()) {
      onDraining(Set.copyOf(draining.nodes()));
    } else if (event instanceof MasterEvent.Upstreams upstreams) {
      onUpstreams(Set.copyOf(upstreams.available()));
    }
  }

  private Future<Void> save() {
    return callReportingRefusal(
        new MasterCall.SaveCheckpoint(
            new MasterCheckpoint(savedState, runs.save()).toBlob(), session.exitsDelivered()));
  }

  private Future<Void> callReportingRefusal(MasterCall call) {
    return session.call(call).onFailure(refusal -> onRefusal((Refusal) refusal));
  }

  private Launch ownLaunch() {
    return requireNonNull(attempt.spec().master(), "only a user's master has jars and files")
        .launch();
  }
}
