package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Serving;
import io.weft.cluster.ControlBus;
import io.weft.cluster.DiskTask;
import io.weft.nm.instance.Instance;
import io.weft.nm.instance.Instances;
import io.weft.nm.instance.Uplink;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.isolation.Sandbox;
import io.weft.nm.process.ContainerProcess;
import io.weft.nm.process.InstanceSetup;
import io.weft.nm.process.LaunchFailure;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.SignedGrant;
import io.weft.protocol.bus.Finding;
import io.weft.protocol.bus.Inquiry;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import io.weft.sdk.MasterFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one node. Its deployment completes once it has joined; undeploying it leaves its processes
 * running.
 */
public final class NodeManagerVerticle extends VerticleBase {
  private static final Logger LOG = LoggerFactory.getLogger(NodeManagerVerticle.class);
  private static final int WORKER_THREADS = 8;
  private static final long HOUSEKEEPING_MILLIS = 600_000;

  private final Map<ContainerId, HostedContainer> containers = new TreeMap<>();
  private final Map<String, MasterFactory> masters = new HashMap<>();
  private final NodeSettings settings;
  private final ControlBus bus;
  private final NodeStore store;
  private final Isolation isolation;
  private WorkerExecutor workers;
  private FileCache files;
  private Instances instances;

  @SuppressWarnings("NullAway.Init") // Set before any container is hosted.
  private ManagerLink link;

  public NodeManagerVerticle(
      NodeSettings settings,
      ControlBus bus,
      NodeStore store,
      Isolation isolation,
      Iterable<MasterFactory> builtIn) {
    this.settings = settings;
    this.bus = bus;
    this.store = store;
    this.isolation = isolation;
    builtIn.forEach(factory -> masters.put(factory.name(), factory));
  }

  @Override
  public Future<?> start() {
    workers =
        vertx.createSharedWorkerExecutor(
            "weft-node-" + settings.id(), WORKER_THREADS, 10, TimeUnit.MINUTES);
    files = new FileCache(vertx, bus.tls(), workers, store);
    Orders orders = new Orders();
    instances =
        new Instances(bus, workers, settings.network(), settings.containers().ports(), orders);
    return new NodeServer(bus, store.folder(), this::inquire)
        .listen(settings.network())
        .onSuccess(url -> link = new ManagerLink(bus, profile(url), orders))
        .compose(listening -> workers.executeBlocking(store::adoptAll))
        .compose(
            adopted -> {
              adopted.forEach(this::adopt);
              new Monitor(vertx, workers, containers.values()).schedule();
              vertx.setPeriodic(HOUSEKEEPING_MILLIS, due -> keepHouse());
              return link.start();
            });
  }

  private NodeProfile profile(String url) {
    return new NodeProfile(
        settings.id(),
        store.storeId(),
        settings.capacity(),
        settings.rack(),
        settings.labels(),
        isolation.description(),
        url,
        ProcessHandle.current().pid(),
        settings.file().toString());
  }

  private void adopt(ContainerProcess process) {
    ContainerProcess.Facts facts = process.facts();
    host(facts.id()).adopt(process, facts);
  }

  private ProcessContainer host(ContainerId id) {
    ProcessContainer container =
        new ProcessContainer(
            context, workers, id, link::send, instances, settings.containers().stopGrace());
    containers.put(id, container);
    return container;
  }

  private void startContainer(ContainerId id, SignedGrant signed) {
    Grant grant = signed.verify(bus.key(), id, settings.id()).orElse(null);
    if (grant == null) {
      refuse(id, "its grant is not signed for this node");
    } else if (grant.work() instanceof Grant.Command command) {
      startProcess(grant, command, signed.ticket());
    } else if (grant.work() instanceof Grant.BuiltInMaster master) {
      startMaster(id, master.name());
    }
  }

  private void startProcess(Grant grant, Grant.Command work, String ticket) {
    ContainerId id = grant.id();
    NodeSettings.Containers rules = settings.containers();
    Sandbox.Caps limits =
        new Sandbox.Caps(
            grant.resources(), rules.cpuCap() || work.launch().cpuCap(), rules.maxProcesses());
    Serving serving = work.launch().serving();
    ProcessContainer container = host(id);
    Future<InstanceSetup> prepared =
        files
            .ship(work.launch().files(), id, ticket, container::isWanted)
            .compose(
                shipped ->
                    serving == null
                        ? Future.succeededFuture()
                        : instances.setUp(id, work, serving));
    prepared.onComplete(
        done -> {
          // It may have been forgotten while a copy was still being written.
          if (!container.isWanted()) {
            instances.ended(id);
            cleanUp(() -> store.forget(id));
          }
        });
    container.launch(
        prepared, () -> store.launch(grant, work, prepared.result(), isolation.root(), limits));
  }

  private Runnable inquire(ContainerId id, Inquiry inquiry, Instance.Inquirer inquirer) {
    if (!(inquiry instanceof Inquiry.Threads)) {
      return instances
          .find(id)
          .orElseThrow(() -> Refusal.unavailable(id + " has ended"))
          .inquire(inquiry, inquirer);
    }
    if (!(containers.get(id) instanceof ProcessContainer container)) {
      throw new Refusal(Refusal.Kind.CONFLICT, id + " has no process of its own");
    }
    // Not on the node's own workers, which launches and stops need.
    vertx
        .executeBlocking(container.threads(), false)
        .map(Finding::of)
        .otherwise(cause -> Finding.of(IoErrors.asRefusal(cause)))
        .onSuccess(inquirer::found);
    return () -> {};
  }

  private void startMaster(ContainerId id, String name) {
    MasterFactory factory = masters.get(name);
    if (factory == null) {
      refuse(id, "node " + settings.id() + " has no master named '" + name + "'");
      return;
    }
    MasterContainer master = new MasterContainer(context, id, factory, link);
    containers.put(id, master);
    master.start();
  }

  private void refuse(ContainerId id, String reason) {
    link.send(new NodeEvent.Ended(id, LaunchFailure.exitFor(Refusal.invalid(reason))));
  }

  private void keepHouse() {
    Set<ContainerId> hosted = Set.copyOf(containers.keySet());
    cleanUp(
        () ->
            Housekeeping.removeOldLogs(
                store.folder(), hosted, Instant.now().minus(settings.keepLogs())));
    cleanUp(() -> Housekeeping.trimCache(store.folder(), settings.maxCacheBytes(), Instant.now()));
  }

  private void cleanUp(DiskTask task) {
    task.runOn(workers)
        .onFailure(cause -> LOG.warn("cannot clean up: {}", IoErrors.describe(cause)));
  }

  private final class Orders implements ManagerLink.Node, Uplink {
    @Override
    public boolean isOnline() {
      return link.isOnline();
    }

    @Override
    public Consumer<NodeEvent> currentSession() {
      return link.currentSession();
    }

    @Override
    public List<NodeEvent> containers() {
      return containers.values().stream()
          .flatMap(container -> container.history().stream())
          .toList();
    }

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      instances.leases().adoptTimeout(welcome.nodeTimeoutMillis());
      DiskTask fence = () -> store.acceptEpoch(welcome.epoch());
      return fence.runOn(workers).onSuccess(accepted -> files.downloadFrom(welcome.blobUrl()));
    }

    @Override
    public void joined() {
      containers.values().forEach(HostedContainer::reconnected);
      instances.sessionChanged();
    }

    @Override
    public void left() {
      instances.sessionChanged();
    }

    @Override
    public void heard(Duration roundTrip) {
      instances.leases().heard(roundTrip);
    }

    @Override
    public void obey(NodeOrder order) {
      if (order instanceof NodeOrder.Start start && !containers.containsKey(start.container())) {
        startContainer(start.container(), start.grant());
      } else if (order instanceof NodeOrder.Stop stop) {
        Optional.ofNullable(containers.get(stop.container()))
            .ifPresent(container -> container.stop(stop.withGrace()));
      } else if (order instanceof NodeOrder.ToMaster message
          && containers.get(message.container()) instanceof MasterContainer master) {
        master.deliver(message.event());
      } else if (order instanceof NodeOrder.Forget forget
          && containers.remove(forget.container()) instanceof ProcessContainer) {
        cleanUp(() -> store.forget(forget.container()));
      } else if (order instanceof NodeOrder.ToBus news) {
        instances.deliver(news);
      } else if (order instanceof NodeOrder.DataAnswered answer) {
        instances.deliver(answer);
      }
    }
  }
}
