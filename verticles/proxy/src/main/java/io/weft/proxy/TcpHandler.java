package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds an instance for a TCP connection, and then gives way to a {@link Tunnel}. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the channel, which is noticed.
final class TcpHandler extends ChannelInboundHandlerAdapter implements Transfer {
  private final List<Instance> tried = new ArrayList<>();

  /** What came with the TLS handshake, or with the one read of a held connection. */
  private final List<Object> early = new ArrayList<>();

  private final ClientConnection connection;
  private final Channel client;
  private final Upstream upstream;
  private @Nullable Hold hold;
  private boolean counted;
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
    endHold();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    Sockets.logIfUnexpected(cause);
    connection.abort();
  }

  @Override
  public void expire(long now) {
    if (hold != null && (hold.hasExpired(now) || upstream.isClosed())) {
      giveUp();
    } else {
      retry();
    }
  }

  private void begin() {
    client.config().setAutoRead(false);
    connection.begin(this);
    connect();
  }

  private void connect() {
    Instance instance = client.isActive() ? upstream.pick(tried, System.nanoTime()) : null;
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
              if (!done.isSuccess() && !instance.hasLeft() && (hold == null || !counted)) {
                counted = true;
                instance.meter().countRequest(true);
              }
              connected.channel().close();
              connect();
            }
            instance.tunnelEnded();
          });
    } else if (hold == null && client.isActive()) {
      hold();
    }
  }

  private void hold() {
    if (!upstream.queue().fits(0)) {
      giveUp();
      return;
    }
    Duration wake = upstream.wakeTime();
    Duration limit = wake.isZero() ? connection.connections().limits().tcpWait() : wake;
    hold = new Hold(upstream, limit, 0, this::retry);
    // This notices a reset. A plain close looks like a half-close, which still awaits a reply.
    client.read();
  }

  private void retry() {
    if (!connecting) {
      tried.clear();
      connect();
    }
  }

  private void giveUp() {
    if (!counted) {
      counted = true;
      upstream.queue().meter().countRequest(true);
    }
    client.close();
  }

  private void endHold() {
    if (hold != null) {
      hold.end();
      hold = null;
    }
  }

  private void handOver(Tunnel tunnel, Channel toInstance) {
    endHold();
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
