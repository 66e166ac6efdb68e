package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.DefaultHttp2ResetFrame;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.ReferenceCountUtil;

/** Serves the request on one stream of an HTTP/2 connection. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the stream, which is noticed.
final class Http2Handler extends ClientHandler {
  private Http2Handler(ClientConnection connection, Channel stream) {
    super(connection, stream);
  }

  static void addTo(ClientConnection connection) {
    ChannelHandler streams =
        Sockets.initializer(
            stream ->
                stream
                    .pipeline()
                    .addLast(
                        new Http2StreamFrameToHttpObjectCodec(true),
                        new Http2Handler(connection, stream)));
    connection
        .channel()
        .pipeline()
        .addLast(
            Http2FrameCodecBuilder.forServer()
                .initialSettings(Http2Connections.settings())
                .gracefulShutdownTimeoutMillis(-1)
                .build(),
            new Http2MultiplexHandler(streams),
            new ConnectionHandler(connection));
  }

  @Override
  void onRequest(Request request) {
    // HTTP/2 frames every reply in the same way.
  }

  @Override
  void frame(HttpResponse reply, boolean requestEnded) {
    // Likewise.
  }

  @Override
  void onReplySent(boolean requestEnded) {
    // What is left of the request is dropped.
    setReading(true);
    if (!requestEnded) {
      cutOff(Http2Error.NO_ERROR);
    }
  }

  @Override
  void cutOff(Http2Error reason) {
    if (channel.isActive()) {
      channel.writeAndFlush(new DefaultHttp2ResetFrame(reason));
      channel.close();
    }
  }

  /** Netty closes a stream only once its frames have been read, and a held one's are not. */
  @Override
  void watchForClose() {
    ChannelFuture connectionClosed = channel.parent().closeFuture();
    ChannelFutureListener closeStream = closed -> channel.close();
    connectionClosed.addListener(closeStream);
    channel.closeFuture().addListener(closed -> connectionClosed.removeListener(closeStream));
  }

  /** A reset overtakes the frames that wait to be read. */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Http2ResetFrame) {
      channel.close();
    }
    ReferenceCountUtil.release(event);
  }

  @Override
  int undecodedBytes() {
    return 0;
  }

  @Override
  public void setReading(boolean reading) {
    channel.config().setAutoRead(reading);
  }

  /** Takes the frames that belong to no stream. */
  private static final class ConnectionHandler extends ChannelInboundHandlerAdapter {
    private final ClientConnection connection;

    ConnectionHandler(ClientConnection connection) {
      this.connection = connection;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      Http2Connections.widenWindow(context);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object frame) {
      connection.consumed(0);
      ReferenceCountUtil.release(frame);
    }

    /** The codec consumes window updates without a word, and a long reply brings many. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      if (!connection.isIdle()) {
        connection.consumed(0);
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      Http2Connections.onError(context, cause);
    }
  }
}
