package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;

/** Finds an instance for a TCP connection, and then gives way to a {@link Tunnel}. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the channel, which is noticed.
final class TcpHandler extends ChannelInboundHandlerAdapter implements Transfer {
  private final List<Instance> tried = new ArrayList<>();

  /** What TLS has decrypted along with the handshake. Nothing further is read until the tunnel. */
  private final List<Object> early = new ArrayList<>();

  private final ClientConnection connection;
  private final Channel client;
  private final Upstream upstream;
  private long waitingSince;
  private boolean connecting;
  private boolean inputEnded;

  TcpHandler(ClientConnection connection) {
    this.connection = connection;
    this.client = connection.channel();
    this.upstream = connection.listener().routes().only();
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    client.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    if (upstream.route().expose().tls() == null) {
      begin();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof SslHandshakeCompletionEvent handshake && handshake.isSuccess()) {
      begin();
    } else if (Tunnel.isEndOfInput(event)) {
      inputEnded = true;
      if (connection.isIdle()) {
        connection.abort();
      }
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    early.add(bytes);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    early.forEach(ReferenceCountUtil::release);
    early.clear();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    Sockets.logIfUnexpected(cause);
    connection.abort();
  }

  @Override
  public void expire(long now) {
    if (now - waitingSince > connection.connections().limits().tcpWait().toNanos()) {
      client.close();
    } else if (!connecting) {
      tried.clear();
      connect();
    }
  }

  private void begin() {
    client.config().setAutoRead(false);
    waitingSince = System.nanoTime();
    connection.begin(this);
    connect();
  }

  private void connect() {
    Instance instance = client.isActive() ? upstream.pick(tried) : null;
    connecting = instance != null;
    if (instance != null) {
      tried.add(instance);
      instance.tunnelBegan();
      ChannelFuture connected = instance.connect(channel -> channel.config().setAutoRead(false));
      connected.addListener(
          done -> {
            if (done.isSuccess() && client.isActive() && !instance.hasLeft()) {
              handOver(new Tunnel(connection, instance, connected.channel()), connected.channel());
            } else {
              connected.channel().close();
              connect();
            }
            instance.tunnelEnded();
          });
    }
  }

  private void handOver(Tunnel tunnel, Channel toInstance) {
    connection.end(this);
    toInstance.pipeline().addLast(tunnel.instanceHandler());
    ChannelHandlerContext context = client.pipeline().context(this);
    client.pipeline().addLast(tunnel.clientHandler());
    early.forEach(context::fireChannelRead);
    context.fireChannelReadComplete();
    if (inputEnded) {
      context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    }
    client.pipeline().remove(this);
  }
}
