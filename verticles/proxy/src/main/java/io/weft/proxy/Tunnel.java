package io.weft.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslCloseCompletionEvent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.weft.protocol.transport.Channels;

/**
 * Carries bytes both ways between a client and an instance, for TCP and for WebSockets. The end of
 * one direction is passed on as a half-close, and the other direction goes on.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the channel, which is noticed.
final class Tunnel implements Transfer {
  private final ClientConnection connection;
  private final End clientEnd;
  private final End instanceEnd;
  private long lastRead = System.nanoTime();

  Tunnel(ClientConnection connection, Instance instance, Channel toInstance) {
    this.connection = connection;
    this.clientEnd = new End(connection.channel(), toInstance);
    this.instanceEnd = new End(toInstance, connection.channel());
    connection.begin(this);
    instance.tunnelBegan();
    instance.meter().countConnection();
    toInstance.closeFuture().addListener(closed -> instance.tunnelEnded());
  }

  ChannelHandler clientHandler() {
    return clientEnd;
  }

  ChannelHandler instanceHandler() {
    return instanceEnd;
  }

  static boolean isEndOfInput(Object event) {
    return event instanceof ChannelInputShutdownEvent
        || (event instanceof SslCloseCompletionEvent tls && tls.isSuccess());
  }

  static void shutDownOutput(Channel channel) {
    SslHandler tls = channel.pipeline().get(SslHandler.class);
    if (tls == null) {
      ((DuplexChannel) channel).shutdownOutput();
    } else {
      tls.closeOutbound().addListener(sent -> ((DuplexChannel) channel).shutdownOutput());
    }
  }

  /** A side that has ended its input is not read, so nothing else shows that it has gone. */
  @Override
  public void expire(long now) {
    if ((clientEnd.inputEnded || instanceEnd.inputEnded)
        && now - lastRead > connection.connections().limits().reply().toNanos()) {
      connection.abort();
      Channels.abort(instanceEnd.channel);
    }
  }

  private final class End extends ChannelInboundHandlerAdapter {
    private final Channel channel;
    private final Channel peer;
    private final Flow flow;
    private boolean inputEnded;

    End(Channel channel, Channel peer) {
      this.channel = channel;
      this.peer = peer;
      this.flow = new Flow(channel.config()::setAutoRead, false, peer, connection);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
      // What a side has sent is still read after a write to it has failed.
      channel.config().setAutoClose(false).setAutoRead(true);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (message instanceof ByteBuf bytes) {
        flow.write(bytes, bytes.readableBytes());
      } else {
        ReferenceCountUtil.release(message);
      }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      lastRead = System.nanoTime();
      connection.consumed(0);
      flow.flush();
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
      if (isEndOfInput(event) && !inputEnded) {
        inputEnded = true;
        lastRead = System.nanoTime();
        flow.afterWrites(() -> shutDownOutput(peer));
      }
      if (inputEnded && ((DuplexChannel) channel).isOutputShutdown()) {
        Channels.abort(channel);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      inputEnded = true;
      flow.afterWrites(peer::close);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      Sockets.logIfUnexpected(cause);
      Channels.abort(channel);
    }
  }
}
