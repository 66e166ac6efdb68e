package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.controller.Controller;
import io.weft.controller.EngineCall;
import io.weft.controller.Follower;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.query.Reports;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Revocations;
import io.weft.engine.tenants.TenantManager;
import io.weft.journal.Journal;
import io.weft.journal.LeaderLease;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerTransport;
import io.weft.protocol.Caller;
import io.weft.protocol.Loop;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import io.weft.rm.blobs.BlobCollector;
import io.weft.rm.blobs.BlobIntake;
import io.weft.rm.blobs.BlobReplicator;
import io.weft.rm.blobs.BlobStore;
import io.weft.rm.blobs.DiskSpace;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.blobs.LogArchive;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a ResourceManager, which decides whenever its journal has the lead. Its public methods may
 * be called from any verticle, and answer on the caller's context.
 */
public final class ResourceManagerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceManagerVerticle.class);

  private enum Phase {
    STARTING,
    SERVING,
    STOPPING
  }

  private final ManagerSettings settings;
  private final ControlBus bus;
  private final Journal journal;
  private final @Nullable SchedulerPlugins plugins;
  private final Consumer<Throwable> onFatal;
  private final BlobStore blobs;
  private final BlobReplicator copies;
  private final BlobCollector collector;
  private final DiskWatch disk;
  private final DiskSpace space;
  private final LogArchive logs;
  private volatile Phase phase = Phase.STARTING;
  private volatile QuorumStatus status = QuorumStatus.STARTING;
  private volatile Revocations revocations = Revocations.NONE;
  private volatile @Nullable Gateway gateway;
  private volatile Map<String, Integer> gatewayPorts = Map.of();
  private @Nullable Controller controller;

  /**
   * Without schedulers it is a witness. {@code onFatal} hears why it has stopped, after which the
   * process should exit.
   */
  public ResourceManagerVerticle(
      ManagerSettings settings,
      ControlBus bus,
      Journal journal,
      DiskWatch disk,
      @Nullable SchedulerPlugins plugins,
      Consumer<Throwable> onFatal) {
    this.settings = settings;
    this.bus = bus;
    this.journal = journal;
    this.plugins = plugins;
    this.onFatal = onFatal;
    this.blobs = new BlobStore(bus.vertx(), BlobStore.folderIn(settings.dataDir()));
    this.copies = new BlobReplicator(settings.id(), blobs, disk, bus, journal, () -> status);
    this.collector = new BlobCollector(settings, journal, this);
    this.disk = disk;
    this.space = new DiskSpace(settings, disk, blobs, () -> status, collector::lingeringBytes);
    this.logs = new LogArchive(this);
  }

  @Override
  public Future<?> start() {
    context.exceptionHandler(onFatal::accept);
    disk.watch(vertx);
    logs.keepMerging(vertx);
    return blobs
        .open()
        .compose(opened -> bus.serve(bus.addressOf(Transport.RESOURCE_MANAGER), this::hear));
  }

  private Future<Frame> hear(Frame frame) {
    return frame instanceof Frame.ToGateway call
        ? gateway().hear(call.node(), call.message()).map(Frame.FromGateway::new)
        : controller().handle(frame);
  }

  @Override
  public Future<?> stop() {
    Optional.ofNullable(controller).ifPresent(Controller::resign);
    return Future.succeededFuture();
  }

  /** Takes its place among the others, once the API listens at {@code apiUrl}. */
  public Future<?> join(String apiUrl, PeerTransport peers) {
    return new ContextLoop(context)
        .call(
            () -> {
              if (plugins != null) {
                plugins
                    .configured()
                    .report()
                    .warnings()
                    .forEach(warning -> LOG.warn("{}", warning));
                controller =
                    new Controller(
                        new ContextLoop(context),
                        bus,
                        new Controller.Setup(
                            settings.id(),
                            plugins,
                            settings.limits(),
                            apiUrl + "/internal/v1/blobs"),
                        onFatal);
              }
              journal.start(peers, new Member(apiUrl));

              return vertx
                  .deployVerticle(copies)
                  .compose(deployed -> vertx.deployVerticle(collector))
                  .compose(
                      deployed ->
                          plugins == null || settings.groupSize() == 1
                              ? Future.succeededFuture()
                              : vertx.executeBlocking(
                                  Executors.callable(() -> EngineWarmup.run(bus.key()))));
            });
  }

  /** Call it once every part has started. */
  public void beginServing() {
    phase = Phase.SERVING;
  }

  /** Call it before any part stops. */
  public void endServing() {
    phase = Phase.STOPPING;
  }

  /** The answer to every request while it starts or stops. */
  public Optional<Refusal> notServing() {
    return switch (phase) {
      case STARTING ->
          disk.stall()
              .or(
                  () ->
                      Optional.of(Refusal.unavailable(settings.id() + " is starting; try again")));
      case SERVING -> Optional.empty();
      case STOPPING -> Optional.of(Refusal.unavailable(settings.id() + " is stopping; try again"));
    };
  }

  public QuorumStatus status() {
    return status;
  }

  public Group group() {
    return new Group(vertx, settings, journal, this);
  }

  public Commands commands() {
    return new Commands(vertx, journal, this);
  }

  public BlobStore blobs() {
    return blobs;
  }

  public BlobIntake intake() {
    return new BlobIntake(settings, this, collector);
  }

  public DiskSpace space() {
    return space;
  }

  public BlobReplicator copies() {
    return copies;
  }

  /** Call it before it joins. */
  public void adopt(Gateway started, Map<String, Integer> ports) {
    gateway = started;
    gatewayPorts = ports;
  }

  public Gateway gateway() {
    return Optional.ofNullable(gateway)
        .orElseThrow(
            () ->
                Refusal.notFound(
                    "the YARN gateway is off; use 'weft dev --yarn', or set yarn.enabled on "
                        + settings.id()));
  }

  public LogArchive logs() {
    return logs;
  }

  public DiskWatch disk() {
    return disk;
  }

  /** Those that are committed, as far as this member knows. */
  public Revocations revocations() {
    return revocations;
  }

  public Future<Void> onTenancy(ObjLongConsumer<TenantManager> call) {
    return decide(
            (engine, now) ->
                engine.onTenancy(
                    tenants -> {
                      call.accept(tenants, now);
                      return true;
                    }))
        .mapEmpty();
  }

  /** The plugin that is in force, as far as this member knows. */
  Future<String> scheduler() {
    String configured = plugins == null ? "unknown" : plugins.configured().report().scheduler();
    return Future.fromCompletionStage(
            journal.inspect(ClusterState::queues), vertx.getOrCreateContext())
        .map(applied -> applied.map(Entry.QueuesApplied::scheduler).orElse(configured))
        .otherwise(configured);
  }

  public <R> Future<R> read(Function<Reports, R> question) {
    return decide(EngineCall.reading(question));
  }

  /** Completes once {@link Reports#changes} is no longer {@code seen}, or the lead has ended. */
  public Future<Void> awaitChange(long seen) {
    return whileActive(active -> active.awaitChange(seen));
  }

  /** Pushes an app's whole state and then each change, with no gap. The result stops it. */
  public Future<Runnable> follow(Caller caller, String app, Follower listener) {
    Loop callers = callersLoop();
    Follower follower =
        new Follower() {
          @Override
          public void update(AppUpdate update, Runnable onSent) {
            callers.execute(() -> listener.update(update, onSent));
          }

          @Override
          public void lost(Refusal reason) {
            callers.execute(() -> listener.lost(reason));
          }
        };
    return whileActive(active -> active.follow(caller, app, follower));
  }

  public <R> Future<R> decide(EngineCall<R> call) {
    return whileActive(active -> active.decide(call));
  }

  <R> Future<R> whileActive(Function<Controller, Future<R>> call) {
    return new ContextLoop(context).call(() -> call.apply(controller()));
  }

  Loop callersLoop() {
    return new ContextLoop(vertx.getOrCreateContext());
  }

  private Controller controller() {
    if (controller == null) {
      throw Refusal.unavailable(settings.id() + " is not the active ResourceManager");
    }
    return controller;
  }

  /** This ResourceManager, as its journal sees it. */
  private final class Member implements Journal.Listener {
    private final String url;

    Member(String url) {
      this.url = url;
    }

    @Override
    public MemberInfo memberInfo() {
      return new MemberInfo(
          settings.id(),
          plugins == null,
          url,
          bus.endpoint(),
          ProcessHandle.current().pid(),
          settings.file().toString(),
          copies.missing(),
          Stream.concat(
                  disk.alert().stream(),
                  controller == null ? Stream.of() : controller.alerts().stream())
              .toList(),
          gatewayPorts,
          space.advertisedRoom());
    }

    @Override
    public void elected(LeaderLease lease) {
      context.runOnContext(
          now -> {
            lease
                .state()
                .queues()
                .ifPresent(
                    applied ->
                        LOG.info(
                            "the queues are those of {}, as last applied, and not those of the settings",
                            applied.config().root().source()));
            controller().lead(lease);
          });
    }

    @Override
    public void changed(QuorumStatus now) {
      if (settings.groupSize() > 1 && !Objects.equals(now.obstacle(), status.obstacle())) {
        LOG.info(
            "{}",
            now.active()
                .map(
                    active ->
                        active.name()
                            + " is active, and "
                            + (now.canTakeOver()
                                ? "a standby is ready"
                                : "none could take over: " + now.obstacle()))
                .orElse(now.obstacle()));
      }
      status = now;
    }

    @Override
    public void revoked(Revocations committed) {
      revocations = committed;
    }

    @Override
    public void failed(Throwable cause) {
      onFatal.accept(cause);
    }
  }
}
