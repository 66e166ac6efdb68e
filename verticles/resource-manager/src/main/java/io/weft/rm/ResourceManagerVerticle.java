package io.weft.rm;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.api.AppSpec;
import io.weft.api.Durations;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.cluster.ControlBus;
import io.weft.engine.Effect;
import io.weft.engine.Engine;
import io.weft.engine.Reports;
import io.weft.engine.SubmitRequest;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.Grant;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ClusterReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeOrder;
import io.weft.rm.journal.Journal;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the engine. It holds no rules: it turns frames and requests into calls, and effects into
 * messages. Its public methods may be called from any verticle, and answer on the caller's context.
 */
public final class ResourceManagerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceManagerVerticle.class);
  private static final long TICK_MILLIS = 200;
  private static final long BLOB_COLLECTION_MILLIS = 600_000;

  private final Followers followers = new Followers();
  private final ManagerSettings settings;
  private final ControlBus bus;
  private final Journal journal;
  private final SchedulingPolicy policy;
  private final BlobStore blobs;
  private final Consumer<Throwable> onFatal;

  @SuppressWarnings("NullAway.Init") // Set before the deployment completes.
  private EngineLoop loop;

  private @Nullable NodeSessions sessions;
  private long epoch;

  /**
   * {@code onFatal} hears why the verticle has stopped deciding, after which the process should
   * exit.
   */
  public ResourceManagerVerticle(
      ManagerSettings settings,
      ControlBus bus,
      Journal journal,
      SchedulingPolicy policy,
      Consumer<Throwable> onFatal) {
    this.settings = settings;
    this.bus = bus;
    this.journal = journal;
    this.policy = policy;
    this.blobs = new BlobStore(bus.vertx(), settings.dataDir().resolve("blobs"));
    this.onFatal = onFatal;
  }

  @Override
  public Future<?> start() {
    return vertx
        .executeBlocking(
            () -> {
              Files.createDirectories(settings.dataDir().resolve("blobs"));
              Journal.Lead lead = journal.lead().join();
              epoch = lead.epoch();
              return new Engine(
                  ClusterState.restore(lead.snapshot()), epoch, policy, settings.limits());
            })
        .onSuccess(
            engine -> {
              loop = new EngineLoop(context, engine, journal, this::carryOut, onFatal);
              context.exceptionHandler(loop::fail);
              scheduleTick();
              vertx.setPeriodic(BLOB_COLLECTION_MILLIS, timer -> collectBlobs());
            });
  }

  @Override
  public Future<?> stop() {
    loop.stop();
    return Future.succeededFuture();
  }

  /** Lets nodes join, once the API that serves their downloads listens at {@code apiUrl}. */
  public Future<Void> admitNodes(String apiUrl) {
    return inside(
        () -> {
          Frame.Welcome welcome =
              new Frame.Welcome(
                  epoch,
                  apiUrl + "/internal/v1/blobs",
                  settings.limits().heartbeatMillis(),
                  settings.limits().nodeTimeout().toMillis());
          sessions = new NodeSessions(bus, loop, settings.id(), welcome);
          return bus.serve(ControlBus.RESOURCE_MANAGER, sessions::handle);
        });
  }

  public BlobStore blobs() {
    return blobs;
  }

  public Future<SubmitReport> submit(Caller caller, AppSpec spec, @Nullable String idempotencyKey) {
    SubmitRequest request =
        new SubmitRequest(caller, spec, MasterSpec.builtInFor(spec), idempotencyKey);
    return Future.all(spec.files().stream().map(file -> blobs.retain(file.sha256())).toList())
        .compose(
            present -> inside(() -> loop.decide((engine, now) -> engine.submit(request, now))));
  }

  public Future<SubmitReport> scale(
      Caller caller, String app, @Nullable String service, int instances) {
    return inside(
        () -> loop.decide((engine, now) -> engine.scale(caller, app, service, instances)));
  }

  public Future<SubmitReport> rollBack(Caller caller, String app, @Nullable String idempotencyKey) {
    return inside(() -> loop.decide((engine, now) -> engine.rollBack(caller, app, idempotencyKey)));
  }

  /** Empties a node within a time, or with none, lets it take work again. */
  public Future<NodeReport> drain(Caller caller, String node, @Nullable Duration within) {
    return inside(
        () ->
            loop.decide(
                (engine, now) ->
                    engine.drain(
                        caller, node, within == null ? null : now + within.toMillis(), now)));
  }

  public Future<AppReport> kill(Caller caller, String app) {
    return inside(() -> loop.decide((engine, now) -> engine.kill(caller, app, now)));
  }

  public <R> Future<R> read(Function<Reports, R> question) {
    return inside(() -> loop.read(question));
  }

  public Future<ClusterReport> cluster(String apiUrl) {
    ClusterReport.Manager self =
        new ClusterReport.Manager(
            settings.id(),
            "active",
            apiUrl,
            ProcessHandle.current().pid(),
            settings.file().toString());
    return read(
        confirmed ->
            new ClusterReport(settings.cluster(), epoch, settings.scheduler(), List.of(self)));
  }

  /** Pushes an app's whole state and then each change, with no gap. The result stops it. */
  public Future<Runnable> follow(Caller caller, String app, Consumer<AppUpdate> listener) {
    Context callerContext = vertx.getOrCreateContext();
    Consumer<AppUpdate> follower =
        update -> callerContext.runOnContext(now -> listener.accept(update));
    return inside(
        () ->
            loop.read(reports -> reports.wholeApp(caller, app))
                .map(
                    whole -> {
                      followers.add(whole, follower);
                      return () -> context.runOnContext(now -> followers.remove(follower));
                    }));
  }

  /** Not periodic: after a pause, a periodic timer makes up for it with a burst of short ticks. */
  private void scheduleTick() {
    long sinceNanos = System.nanoTime();
    vertx.setTimer(
        TICK_MILLIS,
        due -> {
          long elapsedMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sinceNanos);
          scheduleTick();
          loop.decide((engine, now) -> engine.tick(elapsedMillis, now));
        });
  }

  private <R> Future<R> inside(Supplier<Future<R>> action) {
    CompletableFuture<R> result = new CompletableFuture<>();
    context.runOnContext(
        now -> action.get().onComplete(result::complete, result::completeExceptionally));
    return Future.fromCompletionStage(result, vertx.getOrCreateContext());
  }

  private void carryOut(Effect effect) {
    if (effect instanceof Effect.PublishUpdate publish) {
      followers.publish(publish.update());
    } else if (sessions == null) {
      return; // No node has joined yet, and joining makes up for what it missed.
    } else if (effect instanceof Effect.StartContainer start) {
      Grant grant = start.grant();
      sessions.send(
          grant.node(), new NodeOrder.Start(grant.id(), SignedGrant.sign(grant, bus.key())));
    } else if (effect instanceof Effect.SendOrder send) {
      sessions.send(send.node(), send.order());
    } else if (effect instanceof Effect.EndSession end) {
      LOG.warn(
          "node {} is lost: it was silent for {}",
          end.node(),
          Durations.format(settings.limits().nodeTimeout()));
      sessions.end(end.node());
    } else {
      throw new IllegalArgumentException("no rule carries out " + effect);
    }
  }

  private void collectBlobs() {
    loop.read(Reports::blobsInUse)
        .compose(blobs::collect)
        .onFailure(
            cause -> LOG.warn("unused uploads were not removed: {}", IoErrors.describe(cause)));
  }
}
