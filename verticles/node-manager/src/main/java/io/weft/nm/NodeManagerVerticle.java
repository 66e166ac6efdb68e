package io.weft.nm;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.WorkerExecutor;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.api.Serving;
import io.weft.cluster.ContextLoop;
import io.weft.cluster.ControlBus;
import io.weft.cluster.DiskTask;
import io.weft.control.node.HostedContainer;
import io.weft.control.node.Machine;
import io.weft.control.node.NodeAgent;
import io.weft.nm.instance.Instance;
import io.weft.nm.instance.Instances;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.isolation.Sandbox;
import io.weft.nm.process.ContainerProcess;
import io.weft.nm.process.InstanceSetup;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.Grant;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.bus.Finding;
import io.weft.protocol.bus.Inquiry;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import io.weft.protocol.session.NodeOrder;
import io.weft.sdk.MasterFactory;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.TimeUnit;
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

  private final Iterable<MasterFactory> builtIn;
  private final NodeSettings settings;
  private final ControlBus bus;
  private final NodeStore store;
  private final Isolation isolation;
  private WorkerExecutor workers;
  private FileCache files;
  private Keeper keeper;

  @SuppressWarnings("NullAway.Init") // Set before any container is hosted.
  private NodeAgent agent;

  @SuppressWarnings("NullAway.Init") // Set with the agent.
  private Instances instances;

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
    this.builtIn = builtIn;
  }

  @Override
  public Future<?> start() {
    workers =
        vertx.createSharedWorkerExecutor(
            "weft-node-" + settings.id(), WORKER_THREADS, 10, TimeUnit.MINUTES);
    files = new FileCache(bus, workers, store);
    keeper = new Keeper(bus, store.folder());

    return new NodeServer(bus, store.folder(), this::inquire)
        .listen(settings.network())
        .onSuccess(
            url -> {
              agent =
                  new NodeAgent(
                      context,
                      new ContextLoop(context),
                      bus,
                      profile(url),
                      builtIn,
                      new ThisMachine(),
                      new SecureRandom());
              instances =
                  new Instances(
                      bus,
                      workers,
                      settings.network(),
                      settings.containers().ports(),
                      agent.uplink(),
                      agent.leases());
            })
        .compose(listening -> workers.executeBlocking(store::adoptAll))
        .compose(
            adopted -> {
              adopted.forEach(this::adopt);
              new Monitor(vertx, workers, agent.containers().values()).schedule();
              vertx.setPeriodic(HOUSEKEEPING_MILLIS, due -> keepHouse());
              return agent.start();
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
    ProcessContainer container = host(facts.id());
    agent.adopt(facts.id(), container);
    container.adopt(process, facts);
  }

  private ProcessContainer host(ContainerId id) {
    return new ProcessContainer(
        context,
        workers,
        id,
        agent.uplink()::send,
        instances,
        keeper,
        settings.containers().stopGrace());
  }

  private ProcessContainer startProcess(Grant grant, Grant.Command work, String ticket) {
    ContainerId id = grant.id();
    NodeSettings.Containers rules = settings.containers();
    Sandbox.Caps limits =
        new Sandbox.Caps(
            grant.resources(), rules.cpuCap() || work.launch().cpuCap(), rules.maxProcesses());
    Serving serving = work.launch().serving();
    ProcessContainer container = host(id);
    Future<InstanceSetup> prepared =
        files
            .ship(work.launch(), id, ticket, container::isWanted)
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
    return container;
  }

  private Runnable inquire(ContainerId id, Inquiry inquiry, Instance.Inquirer inquirer) {
    if (!(inquiry instanceof Inquiry.Threads)) {
      return instances
          .find(id)
          .orElseThrow(() -> Refusal.unavailable(id + " has ended"))
          .inquire(inquiry, inquirer);
    }
    if (!(agent.containers().get(id) instanceof ProcessContainer container)) {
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

  private void keepHouse() {
    Set<ContainerId> hosted = Set.copyOf(agent.containers().keySet());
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

  private final class ThisMachine implements Machine {
    @Override
    public HostedContainer launch(Grant grant, Grant.Command work, String ticket) {
      return startProcess(grant, work, ticket);
    }

    @Override
    public void forget(ContainerId id) {
      cleanUp(() -> store.forget(id));
    }

    @Override
    public Future<Void> accept(Frame.Welcome welcome) {
      DiskTask fence = () -> store.acceptEpoch(welcome.epoch());
      return fence
          .runOn(workers)
          .onSuccess(
              accepted -> {
                files.downloadFrom(welcome.blobUrl());
                keeper.uploadTo(welcome.blobUrl());
              });
    }

    @Override
    public void sessionChanged() {
      instances.sessionChanged();
    }

    @Override
    public void deliver(NodeOrder order) {
      if (order instanceof NodeOrder.ToBus news) {
        instances.deliver(news);
      } else if (order instanceof NodeOrder.DataAnswered answer) {
        instances.deliver(answer);
      } else if (order instanceof NodeOrder.ToMaster event) {
        instances.deliver(event);
      }
    }
  }
}
