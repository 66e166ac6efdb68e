package io.weft.sdk;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.api.AppProgress;
import io.weft.api.Ask;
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
import io.weft.api.VerticleSpec;
import io.weft.protocol.Blob;
import io.weft.protocol.MasterCall;
import io.weft.protocol.MasterEvent;
import io.weft.protocol.SchedulingStatus;
import io.weft.sdk.internal.MasterChannel;
import io.weft.sdk.internal.MasterCheckpoint;
import io.weft.sdk.internal.MasterSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The base of an ApplicationMaster, which asks for containers and decides what follows their exits.
 *
 * <p>A master may die at any time. The next one starts from the last {@link #checkpoint}, and hears
 * again of every exit since. Asks belong to the app and are known by their keys, so a master that
 * answers the same exits with the same asks recovers without any code for it.
 *
 * <p>Handlers run on the verticle's context, and the methods here must be called on it. A handler
 * that throws or blocks fails this attempt. Calls are applied in order, and outlast a
 * ResourceManager's outage.
 */
public abstract class MasterVerticle extends VerticleBase {
  /** Only bounds the exits that the next master replays. */
  private static final int EXITS_PER_CHECKPOINT = 200;

  private final List<WorkerPool> pools = new ArrayList<>();
  private MasterChannel channel;
  private MasterSession session;

  @SuppressWarnings("NullAway.Init") // Set before onStart.
  private Attempt attempt;

  @SuppressWarnings("NullAway.Init") // Set before onStart.
  private Runs runs;

  private @Nullable Blob savedState;

  /** Called once, before any other handler. */
  protected abstract void onStart(Attempt attempt);

  /**
   * Called once for each container that ends, in the order in which they ended. The cluster keeps
   * exits until a {@link #checkpoint} covers them, so a master that overrides this should save one
   * every few thousand.
   */
  protected void onExit(Container container, Exit exit) {
    if (session.exitsDelivered() % EXITS_PER_CHECKPOINT == 0) {
      save();
    }
  }

  /**
   * Called for each container of an ask that names no launch. {@link #launch} or stop it within a
   * minute.
   */
  protected void onGranted(Container container) {
    throw new IllegalStateException(
        "the ask '" + container.ask() + "' names no launch, so override onGranted");
  }

  /**
   * Called when a container is granted, becomes ready or is told to stop. A state may be repeated,
   * and one that has passed may be skipped.
   */
  protected void onChange(Container container) {}

  /** Called when a node joins, begins to drain or is lost. */
  protected void onNode(ClusterNode node) {}

  /**
   * Called when the cluster needs room back, perhaps several times. The master may save its work
   * and {@link #giveBack} these containers or others. Unless it overrides this, it gives back
   * these.
   */
  protected void onPreemption(Preemption notice) {
    notice.containers().forEach(this::giveBack);
  }

  /**
   * Called when an ask, a launch or a checkpoint is refused. Unless the master overrides this, the
   * app fails, and so does not wait for ever.
   */
  protected void onRefusal(Refusal refusal) {
    finish(Outcome.failed(1, refusal.getMessage()));
  }

  /**
   * In an app with services, called after {@link #onStart}, and whenever the owner may have changed
   * what the app should be.
   *
   * @param acceptedVersion the last version that a master accepted, or 0
   */
  protected void onRevision(Revision revision, int acceptedVersion) {}

  /** In an app with services, called with all the nodes that are being emptied. */
  protected void onDraining(Set<String> nodes) {}

  /** As {@link #run(Ask, int)}, with no retries. */
  protected final Future<Void> run(Ask ask) {
    return run(ask, 0);
  }

  /**
   * Asks for containers, and completes once each task has succeeded. One that the cluster stops or
   * loses runs again, and so does one that fails, up to {@code retries} times and on another node.
   * Beyond that, or at any loss in a gang, the others are stopped and the future fails with a
   * {@link TaskFailure}.
   */
  protected final Future<Void> run(Ask ask, int retries) {
    return runs.start(ask, retries);
  }

  /**
   * Asks for containers, and leaves their exits to {@link #onExit}. It is refused if no node can
   * ever fit them.
   */
  protected final Future<Void> ask(Ask ask) {
    return heeded(new MasterCall.AddAsk(ask));
  }

  /**
   * Withdraws what is left of an {@link #ask}. Containers may be granted until the future
   * completes.
   */
  protected final Future<Void> cancel(String askKey) {
    return session.call(new MasterCall.CancelAsk(askKey));
  }

  /** Starts work in a container from {@link #onGranted}. Only the first launch of each counts. */
  protected final Future<Void> launch(ContainerId container, Launch launch) {
    return heeded(new MasterCall.Bind(container, launch));
  }

  /** A command, with the {@code files} and the {@code env} of the master's spec. */
  protected final Launch command(String... command) {
    Launch own = ownLaunch();
    List<String> jars = requireNonNull(own.verticle()).classPath();
    return Launch.of(command)
        .withFiles(own.files().stream().filter(file -> !jars.contains(file.name())).toList())
        .withEnv(own.env())
        .withSecrets(own.secretValues());
  }

  /** A verticle from the master's own jars, on the app's event bus. */
  protected final Launch verticle(Class<? extends Deployable> type, JsonObject config) {
    Launch own = ownLaunch();
    VerticleSpec verticle =
        new VerticleSpec(
            type.getName(), requireNonNull(own.verticle()).classPath(), config.encode(), List.of());
    return Launch.ofVerticle(verticle, own.files())
        .withEnv(own.env())
        .withSecrets(own.secretValues());
  }

  /**
   * Makes a pool of {@link PoolWorker}s. Call it in {@link #onStart}, so that it finds the workers
   * of an earlier attempt.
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

  /** Stops a container with its grace. Its exit follows. */
  protected final Future<Void> stopContainer(ContainerId container) {
    return session.call(new MasterCall.StopContainer(container));
  }

  /**
   * Stops a container after a notice of preemption. It has what is left of the grace, and then
   * exits as {@link ExitCause#PREEMPTED}. Nothing happens if the room is no longer needed.
   */
  protected final Future<Void> giveBack(ContainerId container) {
    return session.call(new MasterCall.GiveBack(container));
  }

  /** All of them, as last heard. */
  protected final List<ClusterNode> nodes() {
    return session.nodes();
  }

  /** What is free now, within the maximums of the app's queues. Others may take it first. */
  protected final Future<Resources> headroom() {
    return session.inquire().map(SchedulingStatus::headroom);
  }

  /** A reason for each ask that waits. */
  protected final Future<List<Reason>> why() {
    return session.inquire().map(SchedulingStatus::reasons);
  }

  /** Shows people how far the app is. Call it as often as you like. */
  protected final void report(double fraction, String status) {
    report(new AppProgress(fraction, status, null));
  }

  protected final void report(AppProgress progress) {
    session.report(progress);
  }

  /**
   * Saves a little under 1 MiB of state, which must account for every exit that {@link #onExit} has
   * been given.
   */
  protected final Future<Void> checkpoint(Buffer state) {
    Blob before = savedState;
    savedState = new Blob(state.getBytes());
    return save().onFailure(refused -> savedState = before);
  }

  /** Ends the app, which stops its containers and this master. */
  protected final Future<Void> finish(Outcome outcome) {
    return session.call(new MasterCall.Finish(outcome));
  }

  /** Ends the app as a future ends. A result that is text becomes its message. */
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
   * In an app with services, says that it now is as a revision wants it. Later failures revert to
   * this one. A new version is refused while an instance's node is out of touch, or while no
   * checkpoint covers an instance's failure.
   */
  protected final Future<Void> accept(Revision revision) {
    return session.call(new MasterCall.AcceptRevision(revision.number()));
  }

  /**
   * In an app with services, stops an instance as planned. An instance that is ready is stopped
   * only if another has taken its place, or if the room for its successor is certain. Otherwise
   * nothing happens, and the master may try again. {@link #onChange} tells which it was.
   */
  protected final Future<Void> retire(ContainerId instance) {
    return session.call(new MasterCall.Retire(instance));
  }

  /** Gives up a revision's version. The app reverts to the last accepted one, or else fails. */
  protected final Future<Void> reject(Revision revision, String reason) {
    return session.call(new MasterCall.RejectVersion(revision.version(), reason));
  }

  /** A clock that never goes back, for measuring time. In the simulator it shows virtual time. */
  protected final long uptimeMillis() {
    return channel.uptimeMillis();
  }

  @Override
  public final Future<?> start() {
    channel = MasterChannel.of(context);
    session = new MasterSession(this::begin, this::ended, this::hear);
    channel.open(session);
    return Future.succeededFuture();
  }

  private void begin(MasterEvent.Registered picture) {
    MasterCheckpoint saved = MasterCheckpoint.of(picture.checkpoint());
    savedState = saved.state();
    runs = new Runs(session, saved.runs());
    attempt = new Attempt(picture, savedState);
    onStart(attempt);
  }

  private void ended(Container container, Exit exit) {
    runs.ended(container);
    pools.forEach(pool -> pool.ended(container, exit));
    onExit(container, exit);
  }

  private void hear(MasterEvent news) {
    if (news instanceof MasterEvent.Changed changed) {
      runs.changed(changed.container());
      pools.forEach(pool -> pool.changed(changed.container()));
      onChange(changed.container());
    } else if (news instanceof MasterEvent.Granted granted) {
      onGranted(granted.container());
    } else if (news instanceof MasterEvent.NodeChanged changed) {
      onNode(changed.node());
    } else if (news instanceof MasterEvent.Preempting preempting) {
      onPreemption(preempting.notice());
    } else if (news instanceof MasterEvent.Revised revised && attempt.spec().hasServices()) {
      onRevision(revised.revision(), revised.acceptedVersion());
    } else if (news instanceof MasterEvent.Draining draining && attempt.spec().hasServices()) {
      onDraining(Set.copyOf(draining.nodes()));
    }
  }

  private Future<Void> save() {
    return heeded(
        new MasterCall.SaveCheckpoint(
            new MasterCheckpoint(savedState, runs.save()).toBlob(), session.exitsDelivered()));
  }

  private Future<Void> heeded(MasterCall call) {
    return session.call(call).onFailure(refusal -> onRefusal((Refusal) refusal));
  }

  private Launch ownLaunch() {
    return requireNonNull(attempt.spec().master(), "only a user's master has jars and files")
        .launch();
  }
}
