package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.weft.agent.ContainerRuntime;
import io.weft.agent.HostedContainer;
import io.weft.agent.NodeAgent;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.node.NodeService;
import io.weft.cluster.bus.ContextLoop;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.DiskTask;
import io.weft.nm.files.BlobClient;
import io.weft.nm.files.DiskGuard;
import io.weft.nm.files.Downloads;
import io.weft.nm.files.FileCache;
import io.weft.nm.files.ImageLocalizer;
import io.weft.nm.files.Localizer;
import io.weft.nm.files.OutputUploader;
import io.weft.nm.files.Sources;
import io.weft.nm.files.WebhookClient;
import io.weft.nm.instance.Instances;
import io.weft.nm.isolation.CgroupsUnavailableException;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.isolation.ResourceGroup;
import io.weft.nm.launch.ContainerProcess;
import io.weft.nm.launch.ContainerRecovery;
import io.weft.nm.launch.LaunchContext;
import io.weft.nm.launch.Launcher;
import io.weft.nm.launch.ProxyLaunch;
import io.weft.nm.launch.StdinPipe;
import io.weft.nm.logs.LogCollector;
import io.weft.nm.logs.ReaderLeases;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.services.NodeServiceContext;
import io.weft.nm.services.NodeServices;
import io.weft.nm.services.ShareService;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.store.NodeStore;
import io.weft.nm.users.AccountCache;
import io.weft.nm.users.Accounts;
import io.weft.nm.volumes.VolumeMounts;
import io.weft.protocol.Grant;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.sdk.internal.MasterFactory;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one node. The deployment completes once the node has joined. Undeploying the verticle leaves
 * the containers' processes running. {@code NodeManagerDaemon} states the whole order of starting
 * and stopping.
 */
public final class NodeManagerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(NodeManagerVerticle.class);

  /** The built-in masters and the node services that the node finds at its start. */
  public record Extensions(Iterable<MasterFactory> masters, List<NodeService> services) {}

  private final NodeManagerSettings settings;
  private final ControlBus bus;
  private final NodeStore store;
  private final Isolation isolation;
  private final Extensions extensions;
  private final Launcher launcher;
  private WorkerPools pools;
  private AccountCache accounts;
  private WebhookClient webhooks;
  private NodeServer server;
  private BlobClient blobs;
  private FileCache cache;
  private NodeServices services;
  private HealthMonitor health;
  private LogCollector logs;
  private ReaderLeases readers;
  private VolumeMounts volumes;
  private volatile String url = "";

  @SuppressWarnings("NullAway.Init") // Set before the agent.
  private Sandboxes sandboxes;

  @SuppressWarnings("NullAway.Init") // Set before any container is hosted.
  private NodeAgent agent;

  @SuppressWarnings("NullAway.Init") // Set with the agent.
  private Provisioner provisioner;

  @SuppressWarnings("NullAway.Init") // Set with the agent.
  private ContainerMonitor monitor;

  @SuppressWarnings("NullAway.Init") // Set with the agent.
  private DiskGuard diskGuard;

  @SuppressWarnings("NullAway.Init") // Set with the agent.
  private ContainerRequests requests;

  public NodeManagerVerticle(
      NodeManagerSettings settings,
      ControlBus bus,
      NodeStore store,
      Isolation isolation,
      Extensions extensions) {
    this.settings = settings;
    this.bus = bus;
    this.store = store;
    this.isolation = isolation;
    this.extensions = extensions;
    this.launcher =
        new Launcher(
            store,
            isolation.root(),
            settings.users().dropsRoot(),
            settings.containers().spareJvmBytes(),
            settings.jdks());
  }

  @Override
  public Future<?> start() {
    NodeFolder folder = store.folder();
    ShareService share = new ShareService(bus, folder.authority(), () -> url);
    pools = WorkerPools.of(vertx, settings.id());
    server =
        new NodeServer(
            bus, folder, share, new StdinPipe(vertx, pools.launches(), folder), () -> requests);
    accounts = new AccountCache(new Accounts(settings.users()), pools.users());
    webhooks = new WebhookClient(accounts::of);
    blobs = new BlobClient(bus);
    cache = new FileCache(folder.cache(), settings.files().maxCacheBytes(), pools.files());
    services =
        new NodeServices(
            folder, Stream.concat(Stream.of(share), extensions.services().stream()).toList());
    health =
        new HealthMonitor(
            vertx, settings.id(), settings.health(), event -> agent.uplink().send(event));
    volumes =
        new VolumeMounts(
            vertx,
            settings.id(),
            folder,
            settings.health().minFreeBytes(),
            event -> agent.uplink().send(event));
    readers =
        new ReaderLeases(
            new ContextLoop(context),
            vertx.createSharedWorkerExecutor("weft-readers", 1),
            folder.logs());
    logs =
        new LogCollector(
            vertx,
            folder.logs(),
            settings.containers().maxLogBytes(),
            id -> agent.containers().containsKey(id),
            (app, bundle, sha256) -> blobs.uploadLogs(app, settings.id(), bundle, sha256));
    DiskTask opening =
        () -> {
          sandboxes = launcher.open(settings.containers().sandbox(), settings.file());
          cache.load();
          services.start(
              new NodeServiceContext(
                  settings.id(),
                  settings.network(),
                  bus.key(),
                  settings.nodeServices(),
                  frame -> new ContextLoop(context).call(() -> agent.request(frame))));
        };
    return server
        .listen(settings.network())
        .compose(boundUrl -> opening.runOn(pools.files()).map(boundUrl))
        .onSuccess(this::assemble)
        .compose(assembled -> volumes.start())
        .compose(listed -> readers.adopt())
        .compose(leased -> pools.files().executeBlocking(() -> ContainerRecovery.adoptAll(store)))
        .onSuccess(adopted -> adopted.forEach(this::adopt))
        .onSuccess(adopted -> diskGuard.start())
        .compose(adopted -> health.start(folder, isolation, () -> cache.trimTo(0)))
        .onSuccess(checked -> server.setReady(true))
        .compose(checked -> agent.start())
        .onSuccess(joined -> logs.collectSoon());
  }

  @Override
  public Future<?> stop() {
    DiskTask closing =
        () -> {
          try (launcher) {
            services.stop();
          }
        };
    server.setReady(false);
    provisioner.close();
    return agent.stop().compose(deregistered -> closing.runOn(pools.stops()));
  }

  private void assemble(String boundUrl) {
    url = boundUrl;
    agent =
        new NodeAgent(
            context,
            new ContextLoop(context),
            bus,
            OwnProfile.of(settings, store, isolation, url, services, sandboxes),
            extensions.masters(),
            new ProcessRuntime(),
            new SecureRandom());
    monitor = new ContainerMonitor(vertx, pools.samples(), agent.containers().values());
    Sources sources =
        new Sources(settings.files().maxFileBytes(), services::open, sandboxes::readerPrefix);
    Downloads downloads = new Downloads(vertx, blobs, sources, agent::request);
    Localizer localizer =
        new Localizer(vertx, pools.files(), store.folder(), cache, blobs, downloads);
    ImageLocalizer images =
        new ImageLocalizer(vertx, pools.files(), cache, downloads, agent.uplink()::send);
    diskGuard =
        new DiskGuard(
            vertx,
            settings.id(),
            store.folder(),
            settings.health().minFreeBytes(),
            new DiskGuard.Stores(cache, localizer, images, services, volumes),
            agent.uplink()::send);
    provisioner =
        new Provisioner(
            pools.files(),
            store.folder(),
            new Provisioner.Parts(
                accounts,
                localizer,
                images,
                new OutputUploader(vertx, store.folder(), blobs, agent.uplink()::isOnline),
                new Devices(vertx, settings.devices()),
                volumes,
                services,
                new Instances(
                    bus,
                    pools.launches(),
                    settings.network(),
                    settings.containers().ports(),
                    agent.uplink(),
                    agent.leases())),
            agent.uplink()::send);
    requests =
        new ContainerRequests(
            vertx, pools.launches(), store.folder(), agent, provisioner.instances());
  }

  private void adopt(ContainerProcess process) {
    ContainerDriver container =
        newDriver(process.id(), process.owner().app(), process.owner().user());
    cache.adopt(process.id(), process.owner().image());
    agent.adopt(process.id(), container);
    container.adopt(process, process.info());
  }

  private ContainerDriver newDriver(ContainerId id, AppId app, String user) {
    monitor.wake();
    ContainerDriver container =
        new ContainerDriver(context, pools, id, agent.uplink(), provisioner, settings.containers());
    diskGuard.watch(new DiskGuard.Container(id, app, user, container));
    return container;
  }

  private ContainerDriver startProcess(Grant grant, Grant.Command work, String ticket) {
    ContainerId id = grant.id();
    NodeManagerSettings.Containers rules = settings.containers();
    ResourceGroup.Limits limits =
        new ResourceGroup.Limits(
            grant.resources(), rules.cpuCap() || work.launch().cpuCap(), rules.maxProcesses());
    ContainerDriver container = newDriver(id, grant.app(), grant.user());
    Future<LaunchContext> prepared = provisioner.prepare(grant, work, ticket, container::isWanted);
    prepared.onComplete(
        done -> {
          // The container may have been forgotten while one of its files was still being written.
          if (!container.isWanted()) {
            provisioner
                .abandon(id, ContainerDriver.KILLED_BEFORE_START)
                .onComplete(abandoned -> forget(id));
          }
        });
    container.launch(prepared, () -> launch(prepared.result(), limits));
    return container;
  }

  /** This blocks. */
  private Launcher.Launched launch(LaunchContext launchContext, ResourceGroup.Limits limits)
      throws IOException {
    try {
      isolation.repair();
    } catch (CgroupsUnavailableException e) {
      // The ResourceManager must learn of the problem before the exit, or it would send the task
      // here again.
      context.runOnContext(now -> health.onCgroupsUnavailable(e));
      throw e;
    }
    return launcher.launch(launchContext, limits);
  }

  private void forget(ContainerId id) {
    volumes.volumes().release(id);
    cache.release(id);
    diskGuard
        .remove(id, () -> store.forget(id))
        .onFailure(cause -> LOG.warn("cannot clean up: {}", IoErrors.describe(cause)));
    logs.collectSoon();
  }

  private final class ProcessRuntime implements ContainerRuntime {
    @Override
    public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
      return startProcess(grant, work, ticket);
    }

    @Override
    public HostedContainer launchProxy(Grant granted) {
      Grant grant =
          ProxyLaunch.complete(granted, settings.containers().proxyBytes(), store.folder());
      return startProcess(grant, (Grant.Command) grant.work(), "");
    }

    @Override
    public Future<PostResult> post(Post post) {
      return webhooks.post(post);
    }

    @Override
    public void forget(ContainerId id) {
      NodeManagerVerticle.this.forget(id);
    }

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      DiskTask fence = () -> store.acceptEpoch(welcome.epoch());
      return fence.runOn(pools.joins()).onSuccess(accepted -> blobs.setUrl(welcome.blobUrl()));
    }

    @Override
    public List<NodeEvent> nodeStatus() {
      return Stream.of(
              Stream.of(health.status()), services.status(), volumes.volumes().status().stream())
          .<NodeEvent>flatMap(events -> events)
          .toList();
    }

    @Override
    public void sessionChanged() {
      provisioner.instances().sessionChanged();
      readers.sessionChanged(agent.uplink().isOnline());
    }

    @Override
    public void deliver(NodeOrder order) {
      if (order instanceof NodeOrder.ToBus toBus) {
        provisioner.instances().deliver(toBus);
      } else if (order instanceof NodeOrder.DataAnswered answer) {
        provisioner.instances().deliver(answer);
      } else if (order instanceof NodeOrder.ToMaster event) {
        provisioner.instances().deliver(event);
      } else if (order instanceof NodeOrder.ToProxy update) {
        provisioner.instances().deliver(update);
      } else if (order instanceof NodeOrder.ReaderAttached attached) {
        readers.renew(attached.app());
      } else if (order instanceof NodeOrder.AppOver over) {
        provisioner.appOver(over.app());
      } else {
        volumes.volumes().deliver(order);
      }
    }
  }
}
