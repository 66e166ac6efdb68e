package io.weft.rm.hazelcast;

import com.hazelcast.cluster.Address;
import com.hazelcast.instance.AddressPicker;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.instance.impl.DefaultNodeContext;
import com.hazelcast.instance.impl.DefaultNodeExtension;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.instance.impl.NodeExtension;
import com.hazelcast.internal.networking.Channel;
import com.hazelcast.internal.nio.IOUtil;
import com.hazelcast.nio.MemberSocketInterceptor;
import io.netty.util.NetUtil;
import io.weft.cluster.host.Network;
import io.weft.protocol.handshake.KeyHandshake;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds a Hazelcast member that has no listening socket, and proves the cluster's key on each
 * connection that it opens. Hazelcast's own hook for incoming connections would give each stranger
 * a thread. This uses Hazelcast's internals, so run {@code MemberPortTest} before you upgrade it.
 */
final class GuardedNodeContext extends DefaultNodeContext {
  private static final Logger LOG = LoggerFactory.getLogger(GuardedNodeContext.class);
  private static final int HANDSHAKE_TIMEOUT_MILLIS = 2 * Network.CONNECT_TIMEOUT_MILLIS;

  /** By peer, how often it has refused a handshake. */
  private final Map<InetSocketAddress, Integer> refusals = new ConcurrentHashMap<>();

  private final KeyHandshake handshake;
  private final Address bound;
  private final Address advertised;
  private final Consumer<Node> onStarted;

  /** {@code onStarted} runs once the member can take connections, before it joins any other. */
  GuardedNodeContext(
      KeyHandshake handshake, Address bound, Address advertised, Consumer<Node> onStarted) {
    this.handshake = handshake;
    this.bound = bound;
    this.advertised = advertised;
    this.onStarted = onStarted;
  }

  /** Gives a member a connection, as its own acceptor would. */
  static void handOver(SocketChannel socket, Node member) {
    Object connections = member.getServer().getConnectionManager(EndpointQualifier.MEMBER);
    try {
      Object channel = MethodUtils.invokeMethod(connections, true, "newChannel", socket, false);
      MethodUtils.invokeMethod(
          connections,
          true,
          "newConnection",
          new Object[] {channel, null, true},
          new Class<?>[] {Channel.class, Address.class, boolean.class});
    } catch (InvocationTargetException restarting) {
      LOG.debug("Hazelcast takes no connection just now", restarting);
      IOUtil.closeResource(socket);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this is not the Hazelcast that Weft was built for", e);
    }
  }

  @Override
  public AddressPicker createAddressPicker(Node node) {
    return new WithoutSocket();
  }

  @Override
  public NodeExtension createNodeExtension(Node member) {
    return new DefaultNodeExtension(member) {
      @Override
      public void beforeJoin() {
        super.beforeJoin();
        onStarted.accept(member);
      }

      @Override
      public MemberSocketInterceptor getSocketInterceptor(EndpointQualifier qualifier) {
        return new KeyProof();
      }
    };
  }

  private final class KeyProof implements MemberSocketInterceptor {
    @Override
    public void init(Properties unused) {
      // It has no settings.
    }

    /**
     * A peer behind NAT may not know the address to which its name leads from here. So after each
     * refusal, the handshake changes between the peer's address and its name.
     */
    @Override
    public void onConnect(Socket socket) throws IOException {
      InetSocketAddress peer = (InetSocketAddress) socket.getRemoteSocketAddress();
      String host =
          refusals.getOrDefault(peer, 0) % 2 == 0
              ? NetUtil.toAddressString(peer.getAddress())
              : peer.getHostString();
      socket.setSoTimeout(HANDSHAKE_TIMEOUT_MILLIS);
      try {
        handshake.connect(socket, MemberPort.audience(host, peer.getPort()));
      } catch (KeyHandshake.WrongKeyException e) {
        if (refusals.merge(peer, 1, Integer::sum) == 2) {
          LOG.error(
              "the cluster keys differ here and at {}, or that is not the other's network.advertisedHost and memberPort; give every ResourceManager the same key",
              Network.address(peer));
        }
        throw e;
      }
    }

    @Override
    public void onAccept(Socket socket) throws IOException {
      throw new IOException("only the member port accepts connections");
    }
  }

  private final class WithoutSocket implements AddressPicker {
    @Override
    public void pickAddress() {
      // The member port is bound already.
    }

    @Override
    public Address getBindAddress(EndpointQualifier qualifier) {
      return bound;
    }

    @Override
    public Address getPublicAddress(EndpointQualifier qualifier) {
      return advertised;
    }

    @Override
    public Map<EndpointQualifier, Address> getBindAddressMap() {
      return new HashMap<>(Map.of(EndpointQualifier.MEMBER, bound));
    }

    @Override
    public Map<EndpointQualifier, Address> getPublicAddressMap() {
      return new HashMap<>(Map.of(EndpointQualifier.MEMBER, advertised));
    }

    @Override
    public @Nullable ServerSocketChannel getServerSocketChannel(EndpointQualifier qualifier) {
      return null;
    }

    @Override
    public Map<EndpointQualifier, ServerSocketChannel> getServerSocketChannels() {
      return Map.of();
    }
  }
}
