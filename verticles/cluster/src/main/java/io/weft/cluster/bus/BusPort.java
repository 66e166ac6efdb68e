package io.weft.cluster.bus;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.impl.VertxBootstrapImpl;
import io.vertx.core.internal.VertxBootstrap;
import io.vertx.core.spi.cluster.ClusterManager;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.handshake.BusTransport;
import io.weft.protocol.handshake.KeyHandshake;
import java.io.IOException;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** A daemon's port on the clustered control bus. These calls block. */
public final class BusPort {
  private static final Logger LOG = LoggerFactory.getLogger(BusPort.class);
  private static final long PING_MILLIS = 2000;

  private final Network network;
  private final HeldPort port;

  public BusPort(Network network) throws IOException {
    this.network = network;
    this.port = HeldPort.bind(network, "busPort", network.busPort());
  }

  /** The handshake that opens every connection between daemons, other than those for HTTP. */
  public static KeyHandshake handshake(ClusterKey key) {
    return new KeyHandshake(key.keyFor(ClusterKey.Purpose.CONNECTION));
  }

  /** Where the other daemons reach this port. */
  public String endpoint() {
    return Network.address(network.advertisedHost(), publicPort());
  }

  /** Starts a clustered Vert.x on this port. */
  public Vertx start(VertxOptions options, ClusterKey key, Tls tls, ClusterManager manager) {
    EventBusOptions bus = tls.secure(options.getEventBusOptions());
    bus.setHost(port.address().getAddress().getHostAddress())
        .setPort(port.address().getPort())
        .setClusterPublicPort(publicPort())
        .setConnectTimeout(Network.CONNECT_TIMEOUT_MILLIS)
        // Pings close a dead connection. After a partition, a new connection works long before TCP
        // retries the old one.
        .setClusterPingInterval(PING_MILLIS)
        .setClusterPingReplyInterval(2 * PING_MILLIS);
    VertxBootstrap bootstrap = new VertxBootstrapImpl().clusterNodeSelector(new EndpointSelector());
    return bootstrap
        .options(options)
        .transport(new BusTransport(handshake(key), bus, port::toChannel))
        .clusterManager(manager)
        .init()
        .clusteredVertx()
        .await()
        .exceptionHandler(BusPort::logUnhandled);
  }

  private int publicPort() {
    return network.advertisedBusPort() == 0
        ? port.address().getPort()
        : network.advertisedBusPort();
  }

  /**
   * Logs an unhandled exception. One is harmless: if a connection closes under a message, Vert.x
   * fails the message twice, and throws the second time.
   */
  private static void logUnhandled(Throwable unhandled) {
    boolean failedTwice =
        unhandled instanceof IllegalStateException
            && "Promise already completed".equals(unhandled.getMessage())
            && Stream.of(unhandled.getStackTrace())
                .limit(1)
                .anyMatch(frame -> frame.getMethodName().equals("fail"))
            && Stream.of(unhandled.getStackTrace())
                .noneMatch(frame -> frame.getClassName().startsWith("io.weft."));
    LOG.atLevel(failedTwice ? Level.DEBUG : Level.ERROR)
        .setCause(unhandled)
        .log("unhandled exception");
  }
}
