package io.weft.rm;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.OffloadedBus;
import io.weft.cluster.host.Network;
import io.weft.controller.Controller;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.AlertSettings;
import io.weft.engine.state.Revocations;
import io.weft.journal.Journal;
import io.weft.journal.LeaderLease;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerTransport;
import io.weft.protocol.alerts.AlertSender;
import io.weft.protocol.session.Frame;
import io.weft.protocol.transport.Transport;
import io.weft.rm.access.Tokens;
import io.weft.rm.blobs.Blobs;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.service.ResourceManagerService;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.rm.state.ReplicatedState;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one ResourceManager or witness, and puts its parts together. The engine runs on this
 * verticle's event loop whenever the journal makes this member the leader. Clients use {@link
 * #service}, and only the daemon that starts the verticle calls its other methods.
 */
public final class ResourceManagerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(ResourceManagerVerticle.class);

  private final ResourceManagerSettings settings;
  private final ControlBus bus;
  private final Journal journal;
  private final DiskWatch disk;
  private final Tokens tokens;
  private final @Nullable SchedulerPlugins plugins;
  private final Consumer<Throwable> onFatal;
  private ReplicatedState state;
  private Blobs blobs;
  private ResourceManagerService service;

  @SuppressWarnings("NullAway.Init") // Set before the deployment completes.
  private Transport nodes;

  private volatile @Nullable Gateway gateway;
  private volatile Map<String, Integer> gatewayPorts = Map.of();

  /**
   * Without {@code plugins} it is a witness. {@code onFatal} is told why the verticle cannot go on,
   * after which the process should exit.
   */
  public ResourceManagerVerticle(
      ResourceManagerSettings settings,
      ControlBus bus,
      Journal journal,
      DiskWatch disk,
      Tokens tokens,
      @Nullable SchedulerPlugins plugins,
      Consumer<Throwable> onFatal) {
    this.settings = settings;
    this.bus = bus;
    this.journal = journal;
    this.disk = disk;
    this.tokens = tokens;
    this.plugins = plugins;
    this.onFatal = onFatal;
  }

  @Override
  public Future<?> start() {
    context.exceptionHandler(onFatal::accept);
    state = new ReplicatedState(settings.id(), context, journal);
    blobs = Blobs.of(settings, bus, journal, state, disk);
    String scheduler = plugins == null ? "unknown" : plugins.configured().report().scheduler();
    service = new ResourceManagerService(settings, bus, journal, state, blobs, tokens, scheduler);
    disk.watch(vertx);
    blobs.logs().keepMerging(vertx);
    return blobs
        .store()
        .open()
        .compose(opened -> OffloadedBus.deploy(bus))
        .onSuccess(offloaded -> nodes = offloaded)
        .compose(offloaded -> nodes.serve(bus.addressOf(Transport.RESOURCE_MANAGER), this::handle));
  }

  @Override
  public Future<?> stop() {
    state.controller().ifPresent(Controller::deactivate);
    return Future.succeededFuture();
  }

  /** Call this only after the verticle is deployed. */
  public ResourceManagerService service() {
    return service;
  }

  public QuorumStatus quorum() {
    return state.quorum();
  }

  /** How many alerts have yet to be delivered. */
  public Future<Integer> waitingAlerts() {
    return state.read(reports -> reports.state().alerts().outbox().size());
  }

  /** Call it before {@link #join}, so that the other members learn the gateway's ports. */
  public void setGateway(Gateway started, Map<String, Integer> ports) {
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

  /**
   * Joins the journal's group. Call it once the API listens at {@code apiUrl}. {@code sender} posts
   * the operators' alerts.
   */
  public Future<?> join(String apiUrl, PeerTransport peers, AlertSender sender) {
    return new ContextLoop(context)
        .call(
            () -> {
              if (plugins != null) {
                startController(plugins, apiUrl, sender);
              }
              journal.start(peers, new JournalListener(apiUrl));
              return vertx
                  .deployVerticle(blobs.replicator())
                  .compose(deployed -> vertx.deployVerticle(blobs.collector()))
                  .compose(deployed -> warmUpForTakeover());
            });
  }

  private void startController(SchedulerPlugins schedulers, String apiUrl, AlertSender sender) {
    schedulers.configured().report().warnings().forEach(warning -> LOG.warn("{}", warning));
    Controller.Setup setup =
        new Controller.Setup(
            settings.id(),
            schedulers,
            settings
                .limits()
                .withAlerts(
                    new AlertSettings(settings.cluster(), bus.key().id(), settings.webhooks())),
            apiUrl + "/internal/v1/blobs",
            () -> state.quorum().commonFeatureLevel(),
            new Controller.Alerting(state::quorum, disk::warning, sender));
    state.setController(new Controller(new ContextLoop(context), nodes, setup, onFatal));
  }

  private Future<?> warmUpForTakeover() {
    return plugins == null || settings.groupSize() == 1
        ? Future.succeededFuture()
        : vertx.executeBlocking(Executors.callable(() -> EngineWarmup.run(bus.key())));
  }

  /** This runs on the event loops that decode the frames. */
  private Future<Frame> handle(Frame frame) {
    return frame instanceof Frame.ToGateway call
        ? new ContextLoop(context)
            .call(() -> gateway().handleNodeCall(call.node(), call.message()))
            .map(Frame.FromGateway::new)
        : state.requireController().handle(frame);
  }

  /** This ResourceManager, as its journal sees it. */
  private final class JournalListener implements Journal.Listener {
    private final KnownPeers knownPeers = new KnownPeers(settings, context);
    private final String url;

    JournalListener(String url) {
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
          blobs.replicator().missing(),
          Stream.concat(
                  disk.alert().stream(),
                  state.controller().stream().flatMap(each -> each.alerts().stream()))
              .toList(),
          gatewayPorts,
          blobs.space().advertisedRoom(),
          settings.version(),
          Network.address(settings.network().advertisedHost(), settings.network().memberPort()),
          disk.warning().orElse(null));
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
            state.requireController().activate(lease);
          });
    }

    @Override
    public void changed(QuorumStatus now) {
      if (now.removed() && !state.quorum().removed()) {
        LOG.error("{}", now.obstacle());
      } else if (now.groupSize() > 1
          && !Objects.equals(now.obstacle(), state.quorum().obstacle())) {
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
      state.setQuorum(now);
      knownPeers.update(now);
    }

    @Override
    public void revoked(Revocations committed) {
      state.setRevocations(committed);
    }

    @Override
    public void failed(Throwable cause) {
      onFatal.accept(cause);
    }
  }
}
