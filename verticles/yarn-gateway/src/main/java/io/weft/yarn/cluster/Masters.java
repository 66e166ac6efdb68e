package io.weft.yarn.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.VerticleBase;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ClusterNode;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.protocol.Caller;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.master.MasterCall;
import io.weft.rm.Gateway;
import io.weft.rm.service.AppHandle;
import io.weft.rm.service.AppRequest;
import io.weft.rm.service.ExternalMasterService;
import io.weft.rm.service.ResourceManagerService;
import io.weft.sdk.internal.MasterChannel;
import io.weft.yarn.master.MasterResourceLimit;
import io.weft.yarn.master.YarnCheckpoint;
import io.weft.yarn.master.YarnMaster;
import io.weft.yarn.shared.Payload;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hosts a {@link YarnMaster} for each live YARN app, for as long as this ResourceManager is active.
 * After a takeover, the next gateway attaches masters of its own. Any thread may call.
 */
public final class Masters extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(Masters.class);
  private static final long STANDBY_POLL_MILLIS = 100;
  private static final long MIN_PAUSE_MILLIS = 10;

  /** Reading the live apps uses the engine's thread, and may take a twentieth of its time. */
  private static final int PAUSE_FACTOR = 20;

  private record Snapshot(List<LiveApp> live, long changes, long tookNanos) {}

  /** A deployed master, with the context on which it must be called. */
  public record Hosted(YarnMaster master, ContextLoop loop, LaunchTranslator translator) {
    public <T> Future<T> call(Function<YarnMaster, Future<T>> action) {
      return loop.call(() -> action.apply(master));
    }
  }

  /** One master's life here: it is ready once it has recovered, until it is removed. */
  private static final class Deployment {
    final Promise<Hosted> ready = Promise.promise();
    final Promise<Void> removed = Promise.promise();
  }

  private record LiveApp(AppId id, Caller owner, AppSpec spec, long submittedAtMillis) {
    static LiveApp of(AppHandle app) {
      return new LiveApp(app.id(), app.owner(), app.spec(), app.submittedAtMillis());
    }
  }

  private final Map<AppId, Deployment> deployments = new ConcurrentHashMap<>();
  private final MasterResourceLimit amLimit = new MasterResourceLimit();
  private final Gateway.Host host;
  private final ExternalMasterService external;
  private final SiteFiles site;

  public Masters(Gateway.Host host, SiteFiles site) {
    this.host = host;
    this.external = host.service().masters();
    this.site = site;
  }

  @Override
  public Future<?> start() {
    keepReconciling();
    return Future.succeededFuture();
  }

  /**
   * Returns the app's master once it is ready. Fails with {@code NOT_FOUND} if the app has ended.
   */
  public Future<Hosted> of(AppId app) {
    return new ContextLoop(context)
        .call(
            () ->
                (deployments.containsKey(app) ? Future.succeededFuture() : reconcile())
                    .compose(
                        known ->
                            Optional.ofNullable(deployments.get(app))
                                .map(deployment -> deployment.ready.future())
                                .orElseGet(
                                    () ->
                                        Future.failedFuture(
                                            Refusal.notFound(app + " has ended")))));
  }

  /** Returns null until the app has a master here that has recovered its checkpoint. */
  @Nullable YarnCheckpoint checkpointOf(AppId app) {
    Deployment deployment = deployments.get(app);
    return deployment != null && deployment.ready.future().succeeded()
        ? deployment.ready.future().result().master().currentCheckpoint()
        : null;
  }

  private void keepReconciling() {
    reconcile()
        .compose(
            snapshot ->
                vertx
                    .timer(
                        Math.max(MIN_PAUSE_MILLIS, PAUSE_FACTOR * snapshot.tookNanos() / 1_000_000))
                    .compose(paused -> host.service().awaitChange(snapshot.changes())))
        .onComplete(
            changed -> keepReconciling(),
            notActive -> vertx.setTimer(STANDBY_POLL_MILLIS, due -> keepReconciling()));
  }

  /**
   * Deploys a master for each new app, and undeploys the masters of ended apps. The reads are
   * answered in order, so an older snapshot never undoes a newer one.
   */
  private Future<Snapshot> reconcile() {
    return host.service()
        .read(
            ResourceManagerService.GATEWAY,
            cluster -> {
              long startNanos = System.nanoTime();
              amLimit.resize(
                  cluster
                      .nodesWith(Payload.SERVICE)
                      .filter(node -> node.state() != ClusterNode.State.LOST)
                      .mapToLong(node -> node.capacity().memoryBytes())
                      .sum());
              List<LiveApp> live =
                  cluster.liveApps().filter(AppHandle::isYarnApp).map(LiveApp::of).toList();
              return new Snapshot(live, cluster.changes(), System.nanoTime() - startNanos);
            })
        .onSuccess(
            snapshot -> {
              List<LiveApp> live = snapshot.live();
              Set<AppId> ids = live.stream().map(LiveApp::id).collect(toSet());
              List.copyOf(deployments.keySet()).stream()
                  .filter(id -> !ids.contains(id))
                  .forEach(
                      id ->
                          undeploy(
                              id,
                              requireNonNull(deployments.get(id)),
                              Refusal.notFound(id + " has ended")));
              live.stream().filter(app -> !deployments.containsKey(app.id())).forEach(this::deploy);
            });
  }

  private void deploy(LiveApp app) {
    Deployment deployment = new Deployment();
    deployments.put(app.id(), deployment);
    MasterResourceLimit.Permit permit = amLimit.permit();
    deployment.removed.future().onComplete(done -> permit.release());
    Consumer<Throwable> onDisconnect =
        cause ->
            context.runOnContext(
                now ->
                    undeploy(app.id(), deployment, Refusal.unavailable(IoErrors.describe(cause))));
    Consumer<Throwable> onFault =
        cause -> {
          LOG.warn("the master of {} failed", app.id(), cause);
          failApp(app, cause).onComplete(done -> onDisconnect.accept(cause));
        };
    LaunchTranslator translator =
        new LaunchTranslator(
            ApplicationId.fromString(Submissions.idOf(app.spec())),
            app.id(),
            app.owner().user(),
            app.submittedAtMillis(),
            site.signers(),
            site::yarnSite);
    MasterChannel channel =
        new MasterChannel(new ContextLoop(context)::uptimeMillis, false, onFault);
    vertx
        .executeBlocking(() -> Submissions.contextOf(app.spec()), false)
        .onFailure(onFault::accept)
        .map(
            submitted ->
                new YarnMaster(
                    Submissions.masterRequestOf(
                        submitted,
                        (container, node) ->
                            translator.of(submitted.getAMContainerSpec(), container, node)),
                    permit))
        .compose(
            master ->
                vertx
                    .deployVerticle(
                        channel.host(master),
                        new DeploymentOptions().setClassLoader(getClass().getClassLoader()))
                    .onSuccess(
                        deploymentId ->
                            deployment
                                .removed
                                .future()
                                .onComplete(done -> vertx.undeploy(deploymentId)))
                    .compose(deploymentId -> connect(app, channel, deployment, onDisconnect))
                    .compose(connected -> master.recovered())
                    .map(
                        masterContext ->
                            new Hosted(master, new ContextLoop(masterContext), translator)))
        .onComplete(deployment.ready::tryComplete, onDisconnect::accept);
  }

  private Future<?> connect(
      LiveApp app, MasterChannel channel, Deployment deployment, Consumer<Throwable> onDisconnect) {
    AppRequest request = AppRequest.of(app.owner(), app.id());
    return external
        .attach(request)
        .compose(
            attempt ->
                external
                    .listen(request, attempt, channel::deliver, onDisconnect::accept)
                    .onSuccess(
                        stop -> {
                          deployment.removed.future().onComplete(done -> stop.run());
                          channel.connect(
                              (number, call) ->
                                  external
                                      .call(request, attempt, number, call)
                                      .onFailure(onDisconnect::accept));
                        }));
  }

  /** Ends the app as failed, because a new master would only meet the same fault. */
  private Future<?> failApp(LiveApp app, Throwable cause) {
    AppRequest request = AppRequest.of(app.owner(), app.id());
    return external
        .attach(request)
        .compose(
            attempt ->
                external.call(
                    request,
                    attempt,
                    1,
                    new MasterCall.Finish(
                        Outcome.failed(
                            1, "the YARN gateway cannot run it: " + IoErrors.describe(cause)))));
  }

  private void undeploy(AppId app, Deployment deployment, Refusal reason) {
    if (deployments.remove(app, deployment)) {
      deployment.ready.tryFail(reason);
      deployment.removed.complete();
    }
  }
}
