package io.weft.rm.hazelcast;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.AbstractNioChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.weft.cluster.bus.BusPort;
import io.weft.cluster.bus.HeldPort;
import io.weft.cluster.bus.LookupClient;
import io.weft.cluster.host.Network;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.handshake.KeyHandshake;
import io.weft.protocol.handshake.ServerHandshake;
import io.weft.protocol.handshake.UnprovenConnections;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A ResourceManager's member port. Hazelcast's free edition lets anyone join, so Hazelcast does not
 * listen itself: it is handed each connection that has proved the cluster's key. Nodes use the same
 * port for their lookups.
 */
final class MemberPort implements Closeable {
  private static final int MAX_UNPROVEN = 512;

  private final EventLoopGroup thread =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("weft-member-port", true), NioIoHandler.newFactory());
  private final UnprovenConnections unproven = new UnprovenConnections(MAX_UNPROVEN);
  private final HeldPort port;
  private final KeyHandshake handshake;
  private final List<String> advertised;

  MemberPort(Network network, ClusterKey key) throws IOException {
    this.advertised =
        Stream.concat(
                Stream.of(network.advertisedHost()),
                Stream.of(InetAddress.getAllByName(network.advertisedHost()))
                    .map(NetUtil::toAddressString))
            .toList();
    this.port = HeldPort.bind(network, "memberPort", network.memberPort());
    this.handshake = BusPort.handshake(key);
  }

  /**
   * The audience of Hazelcast's connections. It includes the host, since all ResourceManagers have
   * the same port as a rule, and no TLS follows.
   */
  static String audience(String host, int port) {
    return "member " + Network.address(host, port);
  }

  InetSocketAddress address() {
    return port.address();
  }

  /** Begins to accept connections. Until then they wait in the kernel. */
  void serve(Consumer<SocketChannel> hazelcast, LookupServer lookups) {
    new ServerBootstrap()
        .group(thread)
        .channelFactory(port::toChannel)
        .childHandler(
            new ChannelInitializer<>() {
              @Override
              protected void initChannel(Channel connection) {
                Consumer<String> onProved =
                    audience -> {
                      if (audience.equals(LookupClient.AUDIENCE)) {
                        lookups.serve(connection);
                      } else {
                        detach(connection, hazelcast);
                      }
                    };
                connection
                    .pipeline()
                    .addLast(
                        new ServerHandshake(handshake, audiences(connection), unproven, onProved));
              }
            })
        .bind(port.address())
        .syncUninterruptibly();
  }

  @Override
  public void close() throws IOException {
    thread.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    port.close();
  }

  private List<String> audiences(Channel connection) {
    InetSocketAddress local = (InetSocketAddress) connection.localAddress();
    return Stream.concat(
            Stream.of(LookupClient.AUDIENCE),
            Stream.concat(
                    Stream.of(NetUtil.toAddressString(local.getAddress())), advertised.stream())
                .map(host -> audience(host, local.getPort())))
        .toList();
  }

  /** Takes a socket from Netty, which must not read the peer's first bytes meanwhile. */
  private static void detach(Channel connection, Consumer<SocketChannel> next) {
    connection.config().setAutoRead(false);
    SocketChannel socket = (SocketChannel) ((AbstractNioChannel) connection).unsafe().ch();
    connection.deregister().addListener(done -> next.accept(socket));
  }
}
