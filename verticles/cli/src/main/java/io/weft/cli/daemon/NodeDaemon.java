package io.weft.cli.daemon;

import io.weft.api.node.NodeService;
import io.weft.cluster.Buses;
import io.weft.cluster.ControlBus;
import io.weft.cluster.Plugins;
import io.weft.nm.NodeManagerVerticle;
import io.weft.nm.NodeSettings;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.process.NodeStore;
import io.weft.protocol.ClusterKey;
import io.weft.sdk.internal.MasterFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;

/** Starts NodeManagers. */
public final class NodeDaemon {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private NodeDaemon() {}

  /** Starts one that joins its ResourceManagers over the network, and returns once it has. */
  public static void startClustered(
      NodeSettings settings, Teardown teardown, Consumer<String> notices) throws IOException {
    ClusterKey key = settings.key().get();
    NodeStore store =
        teardown.add(NodeStore.open(settings.dataDir(), settings.users().dropsRoot()));
    if (!store.folder().work().startsWith(store.folder().root())) {
      notices.accept(
          "containers' users cannot reach "
              + settings.dataDir()
              + ", so they work in "
              + store.folder().work());
    }
    ControlBus bus =
        Buses.forNodeManager(
            settings.cluster(), settings.network(), key, settings.resourceManagers(), PATIENCE);
    teardown.addAsync(bus.vertx()::close);
    Isolation isolation = teardown.uninterrupted(() -> isolate(settings, store));
    pollingNotice(isolation.description()).ifPresent(notices);
    bus.vertx().deployVerticle(verticle(settings, bus, store, isolation)).await();
  }

  /** Starts one beside its ResourceManager, and returns once it has joined. */
  static void startOn(ControlBus bus, NodeSettings settings, Teardown teardown) throws IOException {
    NodeStore store =
        teardown.add(NodeStore.open(settings.dataDir(), settings.users().dropsRoot()));
    String deployment =
        bus.vertx()
            .deployVerticle(verticle(settings, bus, store, isolate(settings, store)))
            .await();
    teardown.addAsync(() -> bus.vertx().undeploy(deployment));
  }

  /** What to tell the user about a node with this description of its isolation, if anything. */
  public static Optional<String> pollingNotice(String isolation) {
    return Optional.of(isolation)
        .filter(Isolation::describesPolling)
        .map(text -> "limiting memory by " + text + "; cpus and process counts are not limited");
  }

  private static Isolation isolate(NodeSettings settings, NodeStore store) throws IOException {
    Isolation isolation =
        settings.containers().cgroups()
            ? Isolation.detect(
                "weft-" + settings.cluster() + "-" + settings.id(),
                settings.containers().cgroupBase())
            : Isolation.polling("containers.cgroups is off");
    store.own(isolation.root());
    return isolation;
  }

  private static NodeManagerVerticle verticle(
      NodeSettings settings, ControlBus bus, NodeStore store, Isolation isolation)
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
