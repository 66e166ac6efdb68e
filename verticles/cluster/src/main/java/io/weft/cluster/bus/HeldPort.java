package io.weft.cluster.bus;

import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.util.NetUtil;
import io.weft.cluster.host.Network;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;

/**
 * A port that is bound long before its server starts. Its number is then known early, and nothing
 * else can take it meanwhile.
 */
public final class HeldPort implements Closeable {
  private final ServerSocketChannel socket;

  private HeldPort(ServerSocketChannel socket) {
    this.socket = socket;
  }

  /** Binds a port, or a free one for 0. {@code portKey} is the port's name in the settings. */
  public static HeldPort bind(Network network, String portKey, int port) throws IOException {
    ServerSocketChannel socket = ServerSocketChannel.open();
    try {
      socket.bind(
          new InetSocketAddress(InetAddress.getByName(network.host()), port), NetUtil.SOMAXCONN);
      return new HeldPort(socket);
    } catch (IOException e) {
      socket.close();
      throw network.cannotListen(portKey, port, e);
    }
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) socket.socket().getLocalSocketAddress();
  }

  /** The port as Netty's channel, which begins to accept connections when it is told to bind. */
  public ServerChannel toChannel() {
    return new NioServerSocketChannel(socket) {
      private boolean serving;

      @Override
      public boolean isActive() {
        return serving && super.isActive();
      }

      @Override
      protected void doBind(SocketAddress same) {
        serving = true;
      }
    };
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
