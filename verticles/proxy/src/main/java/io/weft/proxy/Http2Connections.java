package io.weft.proxy;

import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Settings;
import io.weft.protocol.transport.Channels;

/** What HTTP/2 connections to clients and to instances have in common. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the connection, which is noticed.
final class Http2Connections {
  private Http2Connections() {}

  static Http2Settings settings() {
    return new Http2Settings()
        .maxConcurrentStreams(Limits.STREAMS)
        .maxHeaderListSize(Limits.HEADER_BYTES);
  }

  /** Gives the connection room for all its streams' windows, so that one cannot stall the rest. */
  static void widenWindow(ChannelHandlerContext context) {
    context.writeAndFlush(
        new DefaultHttp2WindowUpdateFrame(2 * Limits.STREAMS * Http2CodecUtil.DEFAULT_WINDOW_SIZE));
  }

  /** The codec answers a breach of the protocol by itself. */
  static void onError(ChannelHandlerContext context, Throwable cause) {
    if (Http2CodecUtil.getEmbeddedHttp2Exception(cause) == null) {
      Sockets.logIfUnexpected(cause);
      Channels.abort(context.channel());
    }
  }
}
