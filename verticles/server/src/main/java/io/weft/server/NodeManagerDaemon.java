package io.weft.server;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.api.node.NodeService;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.NodeBus;
import io.weft.cluster.host.Plugins;
import io.weft.nm.NodeManagerSettings;
import io.weft.nm.NodeManagerVerticle;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.isolation.LoginSession;
import io.weft.nm.isolation.RootName;
import io.weft.nm.launch.Spawner;
import io.weft.nm.store.NodeRecord;
import io.weft.nm.store.NodeStore;
import io.weft.nm.users.Accounts;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.session.Frame;
import io.weft.sdk.internal.MasterFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.function.Consumer;

/**
 * Starts NodeManagers. A node touches nothing before it owns it, so the order matters:
 *
 * <ol>
 *   <li>It tries the host's programs, which changes nothing.
 *   <li>It locks its data folder.
 *   <li>It makes its cgroup, which is named after that folder and so is nobody else's.
 *   <li>Its verticle listens, and answers "try again" until it has adopted its containers and
 *       checked its health. Then it joins.
 *   <li>The ResourceManager has now given it the node's name, so it ends whatever was left under
 *       that name by an earlier data folder.
 * </ol>
 *
 * <p>It stops in the reverse order, and its containers keep running.
 */
public final class NodeManagerDaemon {
  private static final Duration JOIN_TIMEOUT = Duration.ofMinutes(5);

  private NodeManagerDaemon() {}

  /**
   * Starts a NodeManager from its settings file. Returns the node's id, once the node has joined
   * its ResourceManagers over the network.
   */
  public static String startClustered(Path config, Teardown teardown, Consumer<String> notices)
      throws IOException {
    NodeManagerSettings settings = NodeManagerSettings.read(config);
    ClusterKey key = settings.key().get();
    // The bus takes as long as all that follows, and touches nothing of the host's but a port.
    Future<NodeBus> opening =
        inBackground(
            () ->
                NodeBus.start(
                    new NodeBus.Settings(
                        settings.cluster(),
                        settings.id(),
                        settings.network(),
                        key,
                        settings.resourceManagers())));
    NodeStore store = openStore(settings, teardown);
    if (!store.folder().work().startsWith(store.folder().root())) {
      notices.accept(
          "containers' users cannot reach "
              + settings.dataDir()
              + ", so they work in "
              + store.folder().work());
    }
    RootName name = rootName(settings, key, store);
    Isolation isolation = teardown.uninterrupted(() -> isolate(settings, name, store));
    LoginSession.requireSurvival();
    pollingNotice(isolation.description()).ifPresent(notices);
    NodeBus started = opening.await();
    teardown.addAsync(started::close);
    ControlBus bus = started.awaitManager(JOIN_TIMEOUT);
    bus.vertx().deployVerticle(verticle(settings, bus, store, isolation)).await();
    isolation.removePredecessors(name);
    return settings.id();
  }

  /**
   * Begins to load the JSON mapper on another thread. That takes a quarter of a node's start, so
   * call this as early as possible.
   */
  public static void preload() {
    inBackground(
        () -> {
          Codec.prepare(NodeRecord.class, Frame.class);
          return Codec.encode(new Frame.Lookup(null));
        });
  }

  private static <T> Future<T> inBackground(Callable<T> work) {
    Promise<T> result = Promise.promise();
    Thread thread =
        new Thread(
            () -> {
              try {
                result.complete(work.call());
              } catch (Exception | Error e) {
                result.fail(e);
              }
            },
            "weft-loader");
    thread.setDaemon(true);
    thread.start();
    return result.future();
  }

  /** Starts a NodeManager in its ResourceManager's JVM, and returns once the node has joined. */
  static void startOn(ControlBus bus, NodeManagerSettings settings, Teardown teardown)
      throws IOException {
    NodeStore store = openStore(settings, teardown);
    RootName name = rootName(settings, bus.key(), store);
    Isolation isolation = isolate(settings, name, store);
    String deployment =
        bus.vertx().deployVerticle(verticle(settings, bus, store, isolation)).await();
    teardown.addAsync(() -> bus.vertx().undeploy(deployment));
    isolation.removePredecessors(name);
  }

  /**
   * A notice for the user, if the description of a node's isolation shows that it has no cgroups.
   */
  public static Optional<String> pollingNotice(String isolation) {
    return Optional.of(isolation)
        .filter(Isolation::describesPolling)
        .map(text -> "limiting memory by " + text + "; cpus and process counts are not limited");
  }

  private static NodeStore openStore(NodeManagerSettings settings, Teardown teardown)
      throws IOException {
    Accounts.check(settings.users());
    Spawner.tryPerl();
    return teardown.add(NodeStore.open(settings.dataDir(), settings.users().dropsRoot()));
  }

  private static RootName rootName(NodeManagerSettings settings, ClusterKey key, NodeStore store) {
    return RootName.of(settings.cluster(), key, settings.id(), store.storeId());
  }

  private static Isolation isolate(NodeManagerSettings settings, RootName name, NodeStore store)
      throws IOException {
    Isolation isolation =
        settings.containers().cgroups()
            ? Isolation.detect(name.toString(), settings.containers().cgroupBase())
            : Isolation.polling("containers.cgroups is off");
    store.own(isolation.root());
    return isolation;
  }

  private static NodeManagerVerticle verticle(
      NodeManagerSettings settings, ControlBus bus, NodeStore store, Isolation isolation)
      throws IOException {
    List<NodeService> services = new ArrayList<>(Installation.nodeServices());
    if (settings.nodeServices().containsKey("yarn")) {
      services.addAll(Plugins.nodeServicesOf(Installation.yarn()));
    }
    return new NodeManagerVerticle(
        settings,
        bus,
        store,
        isolation,
        new NodeManagerVerticle.Extensions(ServiceLoader.load(MasterFactory.class), services));
  }
}
