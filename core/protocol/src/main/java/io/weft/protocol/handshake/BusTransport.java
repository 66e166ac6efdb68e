package io.weft.protocol.handshake;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ServerChannel;
import io.netty.handler.ssl.SslHandler;
import io.vertx.core.eventbus.EventBusOptions;
import io.vertx.core.impl.transports.NioTransport;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Guards the connections of Vert.x's clustered event bus, and leaves all other sockets as they are.
 *
 * <p>Vert.x has no hook for its bus's sockets, and does not tell a transport whose a socket is. The
 * bus's server is the first that a clustered Vert.x opens. The bus's client is known by a connect
 * timeout that nobody else would choose.
 */
public final class BusTransport extends NioTransport {
  private static final int ODD_MILLIS = 17;
  private static final int MAX_UNPROVEN = 512;

  private final UnprovenConnections unproven = new UnprovenConnections(MAX_UNPROVEN);
  private final AtomicBoolean listening = new AtomicBoolean();
  private final @Nullable KeyHandshake handshake;
  private final ChannelFactory<? extends ServerChannel> server;
  private final int publicPort;
  private final int busConnectTimeoutMillis;

  /**
   * @param handshake null if the bus's mutual TLS is its only proof
   * @param options the bus's options, with its port. The transport marks their connect timeout.
   * @param server makes the channel on which the bus listens
   */
  public BusTransport(
      @Nullable KeyHandshake handshake,
      EventBusOptions options,
      ChannelFactory<? extends ServerChannel> server) {
    if (handshake == null && !options.isSsl()) {
      throw new IllegalArgumentException("a bus needs a key or TLS");
    }
    this.handshake = handshake;
    this.server = server;
    this.publicPort =
        options.getClusterPublicPort() > 0 ? options.getClusterPublicPort() : options.getPort();
    this.busConnectTimeoutMillis = options.getConnectTimeout() + ODD_MILLIS;
    options.setConnectTimeout(busConnectTimeoutMillis);
  }

  @Override
  public ChannelFactory<? extends ServerChannel> serverChannelFactory(boolean domainSocket) {
    if (listening.getAndSet(true)) {
      return super.serverChannelFactory(domainSocket);
    }
    return () -> {
      ServerChannel channel = server.newChannel();
      channel.pipeline().addFirst(new Acceptor());
      return channel;
    };
  }

  @Override
  public ChannelFactory<? extends Channel> channelFactory(boolean domainSocket) {
    ChannelFactory<? extends Channel> plain = super.channelFactory(domainSocket);
    KeyHandshake proof = handshake;
    if (proof == null) {
      return plain;
    }
    return () -> {
      Channel channel = plain.newChannel();
      channel.pipeline().addFirst(new Connector(proof));
      return channel;
    };
  }

  /** The audience names no host, since a host has several names. Beyond loopback, TLS follows. */
  private static String audience(int port) {
    return "bus " + port;
  }

  private final class Acceptor extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
      ((Channel) accepted)
          .pipeline()
          .addFirst(
              handshake == null
                  ? new TlsCounter()
                  : new ServerHandshake(
                      handshake, List.of(audience(publicPort)), unproven, proved -> {}));
      context.fireChannelRead(accepted);
    }
  }

  /** Counts a connection as unproven until its TLS handshake is over. */
  private final class TlsCounter extends ChannelInboundHandlerAdapter {
    @Override
    public void channelActive(ChannelHandlerContext context) {
      UnprovenConnections.Place place = unproven.add(context.channel());
      context.pipeline().get(SslHandler.class).handshakeFuture().addListener(over -> place.leave());
      context.fireChannelActive().pipeline().remove(this);
    }
  }

  private final class Connector extends ChannelOutboundHandlerAdapter {
    private final KeyHandshake proof;

    Connector(KeyHandshake proof) {
      this.proof = proof;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Each result goes to the promise.
    public void connect(
        ChannelHandlerContext context,
        SocketAddress remote,
        SocketAddress local,
        ChannelPromise promise) {
      if (context.channel().config().getConnectTimeoutMillis() == busConnectTimeoutMillis) {
        String audience = audience(((InetSocketAddress) remote).getPort());
        context.pipeline().addFirst(new ClientHandshake(proof, audience, promise));
        context
            .connect(remote, local)
            .addListener(
                opened -> {
                  if (!opened.isSuccess()) {
                    promise.tryFailure(opened.cause());
                  }
                });
      } else {
        context.connect(remote, local, promise);
      }
      context.pipeline().remove(this);
    }
  }
}
