package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FolderLock;
import io.weft.cluster.host.Plugins;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.journal.Journal;
import io.weft.journal.ThreadLoop;
import io.weft.journal.membership.QuorumStatus;
import io.weft.journal.storage.CorruptJournalException;
import io.weft.journal.storage.DiskFolder;
import io.weft.nm.files.WebhookClient;
import io.weft.protocol.Caller;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import io.weft.protocol.Loop;
import io.weft.protocol.document.IoErrors;
import io.weft.rm.Gateway;
import io.weft.rm.KnownPeers;
import io.weft.rm.ResourceManagerVerticle;
import io.weft.rm.access.Tokens;
import io.weft.rm.blobs.DiskWatch;
import io.weft.rm.hazelcast.ClusteredBus;
import io.weft.rm.hazelcast.ResourceManagerBus;
import io.weft.rm.settings.ResourceManagerSettings;
import io.weft.web.ApiVerticle;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A running ResourceManager or witness: its journal, its verticle and its API. */
public record ResourceManagerDaemon(
    ControlBus bus, String url, Path adminTokenFile, Supplier<Future<Integer>> waitingAlerts) {
  static final String ADMIN_TOKEN = "admin.token";

  /**
   * The first ResourceManager of a group cannot wait for ever, since whoever starts it may wait for
   * it to be ready before starting the next.
   */
  private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration LONE_TIMEOUT = Duration.ofMinutes(10);
  private static final Duration HANDOVER_TIMEOUT = Duration.ofSeconds(1);

  /** Starts a daemon from its settings file, on a bus that daemons in other processes join. */
  public static ResourceManagerDaemon startClustered(
      Path config, boolean witness, Teardown teardown, Consumer<Throwable> onFatal)
      throws IOException {
    ResourceManagerSettings settings = ResourceManagerSettings.read(config);
    if (witness && settings.groupSize() == 1) {
      throw Refusal.invalid(
          config
              + ": a witness needs 'resourceManagers', with itself and the two or four that it serves");
    }
    Function<ClusterKey, ResourceManagerBus> openBus =
        key ->
            ClusteredBus.forResourceManager(
                settings.cluster(),
                settings.id(),
                settings.network(),
                key,
                KnownPeers.seeds(settings));
    return teardown.uninterrupted(() -> start(settings, witness, openBus, teardown, onFatal));
  }

  /**
   * Starts the parts in one order, and {@code teardown} stops them in the reverse: the folder's
   * lock, the journal's file, the bus, the blobs, the API, the gateway, and its place in the group.
   * Requests are served only while all of them run.
   */
  static ResourceManagerDaemon start(
      ResourceManagerSettings settings,
      boolean witness,
      Function<ClusterKey, ResourceManagerBus> openBus,
      Teardown teardown,
      Consumer<Throwable> onFatal)
      throws IOException {
    teardown.add(FolderLock.acquire(settings.dataDir()));
    settings.network().checkPort("httpPort", settings.network().httpPort());
    SchedulerPlugins plugins =
        witness ? null : new SchedulerPlugins(Installation.plugins(), settings.queues().get());
    Keyring keys = settings.keys().forJournal();
    ClusterKey key = keys.current();
    DiskWatch disk = new DiskWatch(settings);
    Journal journal = openJournal(settings, keys, disk, teardown.add(new ThreadLoop()));

    ResourceManagerBus buses = openBus.apply(key);
    ControlBus bus = buses.control();
    Vertx vertx = bus.vertx();
    teardown.addAsync(vertx::close);
    teardown.addAsync(() -> Future.fromCompletionStage(journal.close()));
    teardown.add(disk::stopWaiting);
    Tokens tokens = new Tokens(vertx, key, bus.tls().authority().orElse(null));
    Path tokenFile = settings.dataDir().resolve(ADMIN_TOKEN);
    Disk.replace(tokenFile, (tokens.issue(administrator()) + "\n").getBytes(UTF_8));

    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    ResourceManagerVerticle manager =
        new ResourceManagerVerticle(
            settings,
            bus,
            journal,
            disk,
            tokens,
            plugins,
            cause -> {
              failure.complete(cause);
              onFatal.accept(cause);
            });
    vertx.deployVerticle(manager).await();
    ApiVerticle api = new ApiVerticle(settings, manager.service(), manager::gateway, bus);
    vertx.deployVerticle(api).await();
    if (settings.yarn() != null && !witness) {
      startGateway(manager, new Gateway.Host(vertx, manager.service(), settings, key), teardown);
    }
    manager.join(api.url(), buses.peers(), WebhookClient.forOperators()).await();
    teardown.add(() -> handOver(settings.id(), manager, journal));
    Polling.await(
        settings.groupSize() == 1 ? LONE_TIMEOUT : JOIN_TIMEOUT,
        () -> failure.isDone() || manager.quorum().isInSync(settings.id()));
    if (failure.isDone()) {
      throw Refusal.failed("cannot start: " + IoErrors.describe(failure.join()));
    }
    manager.service().member().beginServing();
    teardown.add(manager.service().member()::endServing);
    return new ResourceManagerDaemon(bus, api.url(), tokenFile, manager::waitingAlerts);
  }

  /** Whoever can start the daemon can read its key, so they are its first administrator. */
  static Caller administrator() {
    return new Caller(Caller.localUser(), List.of(), Caller.Role.ADMIN);
  }

  /** Hadoop's threads inherit the class loader through which it finds its classes. */
  private static void startGateway(
      ResourceManagerVerticle manager, Gateway.Host host, Teardown teardown) throws IOException {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    ClassLoader addOn = Plugins.loaderOf(Installation.yarn(), Gateway.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(addOn);
    try {
      Gateway gateway =
          teardown.add(
              ServiceLoader.load(Gateway.class, addOn)
                  .findFirst()
                  .orElseThrow(
                      () -> Refusal.invalid(Installation.yarn() + " is not the YARN add-on")));
      manager.setGateway(gateway, gateway.start(host));
    } finally {
      Thread.currentThread().setContextClassLoader(own);
    }
  }

  private static Journal openJournal(
      ResourceManagerSettings settings, Keyring keys, DiskWatch disk, Loop thread)
      throws IOException {
    try {
      return new Journal(
          settings.journal(keys),
          new DiskFolder(settings.dataDir(), disk::awaitRoom),
          thread,
          new SecureRandom());
    } catch (CorruptJournalException corruption) {
      throw Refusal.failed(
          corruption.getMessage()
              + "; to go on with what comes before that: weft cluster recover --config "
              + settings.file());
    }
  }

  /** Hands the lead to a standby, so that a planned stop does not cost the cluster a timeout. */
  @SuppressWarnings("FutureReturnValueIgnored") // The quorum status shows whether it worked.
  private static void handOver(String id, ResourceManagerVerticle manager, Journal journal) {
    QuorumStatus before = manager.quorum();
    if (before.isActive(id) && before.canTakeOver()) {
      journal.handOver(null);
      Polling.await(HANDOVER_TIMEOUT, () -> manager.quorum().epoch() > before.epoch());
    }
  }
}
