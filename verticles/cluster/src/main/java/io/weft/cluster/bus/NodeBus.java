package io.weft.cluster.bus;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The control bus of a node that runs in a process of its own. These calls block. */
public final class NodeBus {
  private static final Logger LOG = LoggerFactory.getLogger(NodeBus.class);
  private static final long RETRY_MILLIS = 200;
  private static final int ROUNDS_BEFORE_NOTICE = 10;

  /** What the bus needs of a node's settings. {@code resourceManagers} are their member ports. */
  public record Settings(
      String cluster,
      String id,
      Network network,
      ClusterKey key,
      List<InetSocketAddress> resourceManagers) {}

  private final Settings settings;
  private final Vertx vertx;
  private final Tls tls;
  private final String endpoint;

  private NodeBus(Settings settings, Vertx vertx, Tls tls, String endpoint) {
    this.settings = settings;
    this.vertx = vertx;
    this.tls = tls;
    this.endpoint = endpoint;
  }

  /** Starts Vert.x, and listens. */
  public static NodeBus start(Settings settings) throws IOException {
    BusPort port = new BusPort(settings.network());
    Tls tls = Tls.of(settings.network(), settings.key());
    Vertx vertx =
        port.start(
            ControlBus.vertxOptions(),
            settings.key(),
            tls,
            new NodeClusterManager(port.endpoint()));
    return new NodeBus(settings, vertx, tls, port.endpoint());
  }

  /** Waits up to {@code timeout} for a ResourceManager to say where their buses are. */
  public ControlBus awaitManager(Duration timeout) {
    Frame.Directory first = awaitAny(timeout);
    requireSameCluster(first);
    NodeDirectory directory = new NodeDirectory(settings, vertx, endpoint, first);
    ControlBus bus = new ControlBus(vertx, settings.key(), tls, endpoint, directory);
    directory.keepPolling(bus);
    return bus;
  }

  public Future<Void> close() {
    return vertx.close();
  }

  private Frame.Directory awaitAny(Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    for (int round = 0; ; round++) {
      List<String> failures = new ArrayList<>();
      for (InetSocketAddress memberPort : settings.resourceManagers()) {
        try {
          return new LookupClient(settings.key()).ask(memberPort, new Frame.Lookup(null));
        } catch (IOException e) {
          failures.add(Network.address(memberPort) + " (" + IoErrors.cause(e) + ")");
        }
      }
      String tried = String.join(", ", failures);
      if (System.nanoTime() - deadline > 0) {
        throw Refusal.unavailable(
            "no ResourceManager answers at "
                + tried
                + "; start one, or list their member ports in 'resourceManagers'");
      }
      if (round == ROUNDS_BEFORE_NOTICE) {
        LOG.info("waiting up to {} for a ResourceManager at {}", Durations.format(timeout), tried);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RETRY_MILLIS));
    }
  }

  private void requireSameCluster(Frame.Directory manager) {
    if (!manager.cluster().equals(settings.cluster())) {
      throw Refusal.failed(
          "the ResourceManager %s is of the cluster '%s', and this node of '%s'; correct 'cluster' or 'resourceManagers'"
              .formatted(manager.id(), manager.cluster(), settings.cluster()));
    }
    if (manager.tls() != settings.network().tls()) {
      throw Refusal.failed(
          manager.tls()
              ? "the ResourceManager uses TLS and this node does not; set network.tls to true"
              : "this node uses TLS and its ResourceManager does not; set network.tls to true there");
    }
  }
}
