package io.weft.rm.hazelcast;

import com.hazelcast.cluster.Address;
import com.hazelcast.config.Config;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.impl.HazelcastInstanceFactory;
import com.hazelcast.instance.impl.Node;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.weft.cluster.bus.BusPort;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.bus.ManagerDirectory;
import io.weft.cluster.host.Network;
import io.weft.cluster.security.Tls;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** Opens the buses of a ResourceManager that runs in a process of its own. */
public final class ClusteredBus {
  /**
   * With this many, the engine, the sessions, the bus's sockets and the API each have their own.
   */
  private static final int MIN_EVENT_LOOPS = 8;

  private final String cluster;
  private final String name;
  private final Network network;
  private final ClusterKey key;
  private final BusPort busPort;
  private final MemberPort memberPort;

  private ClusteredBus(String cluster, String name, Network network, ClusterKey key)
      throws IOException {
    this.cluster = cluster;
    this.name = name;
    this.network = network;
    this.key = key;
    this.busPort = new BusPort(network);
    this.memberPort = new MemberPort(network, key);
  }

  /**
   * Joins the other ResourceManagers, or starts without them. Hazelcast merges the clusters once
   * they meet. This blocks.
   */
  public static ResourceManagerBus forResourceManager(
      String cluster,
      String name,
      Network network,
      ClusterKey key,
      List<InetSocketAddress> resourceManagers) {
    try {
      return new ClusteredBus(cluster, name, network, key).join(resourceManagers);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ResourceManagerBus join(List<InetSocketAddress> resourceManagers) throws IOException {
    InetSocketAddress bound = memberPort.address();
    List<String> seeds =
        resourceManagers.isEmpty()
            ? List.of(Network.address(network.advertisedHost(), bound.getPort()))
            : resourceManagers.stream().map(Network::address).toList();
    Config config = MemberConfig.of(cluster, bound.getPort(), seeds);
    MemberConfig.identify(config, name, busPort.endpoint());
    HazelcastPeers peers = new HazelcastPeers(config, key);
    GuardedNodeContext guard =
        new GuardedNodeContext(
            BusPort.handshake(key),
            new Address(bound),
            new Address(network.advertisedHost(), bound.getPort()),
            this::openMemberPort);
    HazelcastInstance hazelcast =
        HazelcastInstanceFactory.newHazelcastInstance(config, null, guard);

    MemberDirectory directory = new MemberDirectory(hazelcast, busPort.endpoint(), memberPort);
    Tls tls = Tls.of(network, key);
    VertxOptions options = ControlBus.vertxOptions();
    options.setEventLoopPoolSize(Math.max(MIN_EVENT_LOOPS, options.getEventLoopPoolSize()));
    Vertx vertx = busPort.start(options, key, tls, directory);
    peers.start(directory, vertx);
    ControlBus bus = new ControlBus(vertx, key, tls, busPort.endpoint(), directory);
    bus.serve(
            bus.addressOf(ManagerDirectory.ADDRESS),
            lookup -> Future.succeededFuture(directoryOf(directory.endpoints().stream(), false)))
        .await();
    return new ResourceManagerBus(bus, peers);
  }

  private void openMemberPort(Node member) {
    memberPort.serve(
        socket -> GuardedNodeContext.handOver(socket, member),
        new LookupServer(
            key,
            unreachable ->
                directoryOf(
                    member.getClusterService().getMembers().stream()
                        .map(each -> each.getAttribute(MemberConfig.ENDPOINT)),
                    unreachable)));
  }

  private Frame.Directory directoryOf(Stream<String> members, boolean unreachable) {
    List<String> endpoints =
        Stream.concat(Stream.of(busPort.endpoint()), members).distinct().toList();
    return new Frame.Directory(cluster, name, network.tls(), endpoints, unreachable);
  }
}
