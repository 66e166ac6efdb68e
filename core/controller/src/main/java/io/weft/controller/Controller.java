package io.weft.controller;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Refusal;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.journal.LeaderLease;
import io.weft.journal.membership.QuorumStatus;
import io.weft.protocol.Loop;
import io.weft.protocol.alerts.AlertSender;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the engine and the nodes' sessions while its ResourceManager is active, and refuses requests
 * otherwise. Call it only on its loop, unless a method says otherwise.
 *
 * <p>Some methods take an app as a function. That function finds the app and checks access to it,
 * in the same engine call as the request itself.
 */
public final class Controller {
  private static final Logger LOG = LoggerFactory.getLogger(Controller.class);

  /**
   * What a controller is given once.
   *
   * @param blobUrl where the nodes download from while this ResourceManager is active
   * @param commonFeatureLevel the highest feature level that all members have at the moment
   */
  public record Setup(
      String id,
      SchedulerPlugins schedulers,
      EngineLimits limits,
      String blobUrl,
      IntSupplier commonFeatureLevel,
      Alerting alerting) {}

  /**
   * What the operators' alerts need of the ResourceManager.
   *
   * @param lowDisk says how this member's disk is nearly full, if it is
   */
  public record Alerting(
      Supplier<QuorumStatus> quorum, Supplier<Optional<String>> lowDisk, AlertSender sender) {}

  private final Loop loop;
  private final Transport transport;
  private final Setup setup;
  private final Consumer<Throwable> onFatal;
  private volatile @Nullable ActiveController active;

  /**
   * {@code onFatal} receives the bug that has stopped the engine, after which the process should
   * exit.
   */
  public Controller(Loop loop, Transport transport, Setup setup, Consumer<Throwable> onFatal) {
    this.loop = loop;
    this.transport = transport;
    this.setup = setup;
    this.onFatal = onFatal;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A lease never ends with a failure.
  public void activate(LeaderLease lease) {
    deactivate();
    ActiveController begun = new ActiveController(loop, transport, setup, lease, onFatal);
    active = begun;
    LOG.info("{} is active at epoch {}", setup.id(), lease.epoch());
    lease
        .ended()
        .thenRunAsync(
            () -> {
              if (begun.equals(active)) {
                LOG.info("{} is no longer active", setup.id());
                deactivate();
              }
            },
            loop::execute);
  }

  public void deactivate() {
    ActiveController ended = active;
    active = null;
    if (ended != null) {
      ended.end(
          Refusal.unavailable(
              setup.id()
                  + " is no longer the active ResourceManager, and the request may or may not have taken effect; repeat it"));
    }
  }

  /** The alerts that are raised at present. Any thread may call this. */
  public List<String> alerts() {
    return Optional.ofNullable(active).map(ActiveController::alerts).orElse(List.of());
  }

  /**
   * Answers a node. Any thread may call this, and most heartbeats are answered on that thread.
   * Other answers complete on the controller's loop.
   */
  public Future<Frame> handle(Frame frame) {
    return ifActive(
        current ->
            current.sessions().tryHeartbeat(frame)
                ? Future.succeededFuture(new Frame.Ack())
                : Future.future(
                    reply ->
                        loop.execute(
                            () ->
                                ifActive(still -> still.sessions().handle(frame))
                                    .onComplete(reply))));
  }

  public <R> Future<R> decide(EngineCall<R> call) {
    return ifActive(current -> current.decide(call));
  }

  public Future<Void> awaitChange(long seen) {
    return ifActive(current -> current.engine().awaitChange(seen));
  }

  /**
   * Sends a follower an app's whole state and then each change, with no gap. Running the result
   * ends the subscription.
   */
  public Future<Runnable> follow(
      String user, Function<ClusterState, AppId> app, Follower follower) {
    return ifActive(current -> current.followers().add(user, app, follower));
  }

  /** Makes an app's tasks wait for the reader of their output, for the next few seconds. */
  public Future<AppId> renewReader(Function<ClusterState, AppId> app) {
    return ifActive(current -> current.attached().renew(app));
  }

  /** Sends an external master its events. Running the result closes the stream. */
  public Future<Runnable> connectMaster(
      Function<ClusterState, AppId> app,
      int attempt,
      Consumer<MasterEvent> listener,
      Consumer<Refusal> onLoss) {
    return ifActive(current -> current.masterStreams().connect(app, attempt, listener, onLoss));
  }

  private <R> Future<R> ifActive(Function<ActiveController, Future<R>> action) {
    ActiveController current = active;
    return current == null
        ? Future.failedFuture(
            Refusal.unavailable(setup.id() + " is not the active ResourceManager"))
        : Future.succeededFuture(current).compose(action);
  }
}
