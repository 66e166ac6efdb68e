package io.weft.rm.hazelcast;

import com.hazelcast.config.Config;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.EventBusOptions;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.journal.messages.PeerTransport;
import io.weft.protocol.ClusterKey;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Opens the control bus of a daemon that runs in a process of its own. These calls block. */
public final class ClusteredBus {
  private static final Logger LOG = LoggerFactory.getLogger(ClusteredBus.class);

  private static final long PING_MILLIS = 2000;

  private ClusteredBus() {}

  /**
   * Joins the other ResourceManagers, or starts without them. Hazelcast merges the clusters once
   * they meet.
   */
  public static ResourceManagerBus forResourceManager(
      String cluster,
      String name,
      Network network,
      ClusterKey key,
      List<InetSocketAddress> resourceManagers) {
    ServerSocket busPort = network.holdPort("busPort", network.busPort());
    Network bound = withPorts(network, busPort.getLocalPort());
    List<String> seeds =
        resourceManagers.isEmpty()
            ? List.of(Network.address(bound.advertisedHost(), bound.memberPort()))
            : seeds(resourceManagers);
    Config config = MemberConfig.of(cluster, bound, bindAddress(bound), seeds, false);
    config.getMemberAttributeConfig().setAttribute(MemberConfig.NAME, name);
    return join(config, bound, busPort, key);
  }

  /**
   * Joins the ResourceManagers' cluster, waiting up to {@code timeout} for one of them to listen.
   */
  public static ControlBus forNodeManager(
      String cluster,
      Network network,
      ClusterKey key,
      List<InetSocketAddress> resourceManagers,
      Duration timeout) {
    List<String> seeds = seeds(resourceManagers);
    awaitAny(resourceManagers, seeds, timeout);
    ServerSocket busPort = network.holdPort("busPort", network.busPort());
    Network bound = withPorts(network, busPort.getLocalPort());
    ControlBus bus =
        join(MemberConfig.of(cluster, bound, bindAddress(bound), seeds, true), bound, busPort, key)
            .control();
    if (bus.managers().isEmpty()) {
      bus.vertx().close().await();
      throw Refusal.failed(
          "no ResourceManager at %s let this node into the cluster '%s'; check 'cluster', 'resourceManagers', and that they can reach %s (network.advertisedHost)"
              .formatted(
                  seeds, cluster, Network.address(bound.advertisedHost(), bound.memberPort())));
    }
    return bus;
  }

  private static ResourceManagerBus join(
      Config config, Network network, ServerSocket busPort, ClusterKey key) {
    VertxOptions options = ControlBus.vertxOptions();
    Tls tls = Tls.of(network, key);
    EventBusOptions bus = tls.secure(options.getEventBusOptions());
    bus.setHost(network.host())
        .setPort(network.busPort())
        .setConnectTimeout(Network.CONNECT_TIMEOUT_MILLIS)
        // Pings close a dead connection. After a partition, a new connection works long before TCP
        // retries the old one.
        .setClusterPingInterval(PING_MILLIS)
        .setClusterPingReplyInterval(2 * PING_MILLIS);
    String endpoint =
        Network.address(
            network.advertisedHost(),
            network.advertisedBusPort() == 0 ? network.busPort() : network.advertisedBusPort());
    MemberDirectory directory = new MemberDirectory(config, endpoint, busPort);
    Optional<HazelcastPeers> peers =
        config.isLiteMember() ? Optional.empty() : Optional.of(new HazelcastPeers(directory, key));
    Vertx vertx =
        Vertx.builder().with(options).withClusterManager(directory).buildClustered().await();
    if (config.isLiteMember() && !MemberConfig.agreesOnTls(directory.getHazelcastInstance())) {
      vertx.close().await();
      throw Refusal.failed(
          network.tls()
              ? "this node uses TLS and its ResourceManager does not; set network.tls to true there"
              : "the ResourceManager uses TLS and this node does not; set network.tls to true");
    }
    vertx.exceptionHandler(ClusteredBus::logUnhandled);

    peers.ifPresent(transport -> transport.addFallback(vertx));
    return new ResourceManagerBus(
        new ControlBus(vertx, key, tls, endpoint, directory),
        peers.map(PeerTransport.class::cast).orElse(PeerTransport.NONE));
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
                .anyMatch(frame -> frame.getClassName().endsWith(".DelegatingChannelPromise"));
    LOG.atLevel(failedTwice ? Level.DEBUG : Level.ERROR)
        .setCause(unhandled)
        .log("unhandled exception");
  }

  private static List<String> seeds(List<InetSocketAddress> addresses) {
    return addresses.stream()
        .map(each -> Network.address(each.getHostString(), each.getPort()))
        .toList();
  }

  private static Network withPorts(Network network, int busPort) {
    int memberPort =
        network.tls() && network.memberPort() == 0
            ? spareMemberPort(network)
            : network.checkPort("memberPort", network.memberPort());
    if (!Network.isLoopback(network.host())) {
      LOG.warn(
          "Hazelcast's port {} has no TLS: firewall it as 'weft doctor' shows",
          Network.address(network.host(), memberPort));
    }
    return new Network(
        network.host(),
        network.advertisedHost(),
        network.httpPort(),
        busPort,
        network.advertisedBusPort(),
        memberPort,
        network.tls(),
        network.certificateLife());
  }

  /**
   * Finds a free port in the spare range. The order is random, so that two nodes that start
   * together on one host seldom pick the same port.
   */
  private static int spareMemberPort(Network network) {
    List<Integer> ports =
        new ArrayList<>(
            IntStream.rangeClosed(Network.FIRST_SPARE_MEMBER_PORT, Network.LAST_SPARE_MEMBER_PORT)
                .boxed()
                .toList());
    Collections.shuffle(ports);
    for (int port : ports.subList(1, ports.size())) {
      try {
        return network.checkPort("memberPort", port);
      } catch (Refusal taken) {
        LOG.debug("port {} is taken", port);
      }
    }
    return network.checkPort("memberPort", ports.get(0));
  }

  private static String bindAddress(Network network) {
    return new InetSocketAddress(network.host(), 0).getAddress().getHostAddress();
  }

  private static void awaitAny(
      List<InetSocketAddress> addresses, List<String> names, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    for (int round = 0; addresses.stream().noneMatch(Network::accepts); round++) {
      if (System.nanoTime() - deadline > 0) {
        throw Refusal.unavailable(
            "no ResourceManager listens at "
                + names
                + "; start one, or correct 'resourceManagers'");
      }
      if (round == 10) {
        LOG.info("waiting up to {} for a ResourceManager at {}", Durations.format(timeout), names);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
    }
  }
}
