package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** Where a client's requests arrive: on an HTTP/1 connection, or on one stream of HTTP/2. */
abstract class ClientHandler extends ChannelInboundHandlerAdapter implements Flow.Source {
  final ClientConnection connection;
  final Channel channel;
  private @Nullable Exchange exchange;

  ClientHandler(ClientConnection connection, Channel channel) {
    this.connection = connection;
    this.channel = channel;
  }

  /** Notes what the reply's framing depends on, before the request's headers are changed. */
  abstract void onRequest(Request request);

  /** Gives a reply the headers that frame it on this connection. */
  abstract void frame(HttpResponse reply, boolean requestEnded);

  /** The whole reply has been sent. */
  abstract void onReplySent(boolean requestEnded);

  /** Shows the client that its reply is incomplete. */
  abstract void cutOff(Http2Error reason);

  /** Sees to it that a client which leaves is noticed, while its request is held. */
  abstract void watchForClose();

  /** The bytes that have been read and not yet decoded. */
  abstract int undecodedBytes();

  final boolean isStream() {
    return channel instanceof Http2StreamChannel;
  }

  @Override
  public final void channelRead(ChannelHandlerContext context, Object message) {
    connection.consumed(undecodedBytes());
    if (message instanceof HttpRequest head && channel.isActive()) {
      Request request = new Request(head, isStream());
      ReferenceCountUtil.release(message);
      onRequest(request);
      Exchange next = new Exchange(this, request);
      exchange = next;
      next.start();
    } else if (exchange != null && message instanceof HttpContent content) {
      exchange.onBody(content);
    } else {
      ReferenceCountUtil.release(message);
    }
  }

  /** Lets go of an exchange that has ended, and with it of the request's headers. */
  final void detach() {
    exchange = null;
  }

  @Override
  public final void channelReadComplete(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.flushBody();
    }
  }

  @Override
  public final void channelInactive(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.onClientLost();
    }
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    Sockets.logIfUnexpected(cause);
    cutOff(Http2Error.PROTOCOL_ERROR);
  }
}
