package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.ReferenceCountUtil;
import org.jspecify.annotations.Nullable;

/** Passes what an instance sends, on a connection or on an HTTP/2 stream, to the exchange. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if a close failed.
final class InstanceHandler extends ChannelInboundHandlerAdapter {
  private final Channel channel;
  private final @Nullable ReplyDecoder decoder;
  private @Nullable Exchange exchange;
  private @Nullable Http2Error reset;
  private long idleSince;

  private InstanceHandler(Channel channel, @Nullable ReplyDecoder decoder) {
    this.channel = channel;
    this.decoder = decoder;
  }

  static void addToConnection(Channel connection) {
    ReplyDecoder decoder = new ReplyDecoder();
    // An instance may answer an upload early and close. Its answer is read though a write fails.
    connection.config().setAutoClose(false);
    connection
        .pipeline()
        .addLast(new HttpRequestEncoder(), decoder, new InstanceHandler(connection, decoder));
  }

  static void addToStream(Channel stream) {
    stream
        .pipeline()
        .addLast(new Http2StreamFrameToHttpObjectCodec(false), new InstanceHandler(stream, null));
  }

  Channel channel() {
    return channel;
  }

  void attach(Exchange next, HttpMethod method) {
    exchange = next;
    if (decoder != null) {
      decoder.answersHead = method.equals(HttpMethod.HEAD);
    }
  }

  void detach() {
    exchange = null;
    idleSince = System.nanoTime();
  }

  long idleSince() {
    return idleSince;
  }

  /** Bytes beyond the last reply would be taken for the start of another client's reply. */
  boolean isReusable() {
    return decoder != null && decoder.isEmpty() && channel.isActive() && channel.isWritable();
  }

  /** Gives the connection to a tunnel, with the bytes that have followed the reply. */
  void handOver(ChannelHandler tunnel) {
    channel.pipeline().replace(this, null, tunnel);
    channel.pipeline().remove(HttpRequestEncoder.class);
    channel.pipeline().remove(ReplyDecoder.class);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (exchange != null && message instanceof HttpObject part) {
      exchange.onReply(part);
    } else {
      ReferenceCountUtil.release(message);
      channel.close();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.flushReply();
    }
  }

  /** A reset overtakes the frames that wait to be read, so it counts only once they have been. */
  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof Http2ResetFrame frame) {
      reset = Http2Error.valueOf(frame.errorCode());
    } else if (event instanceof Http2GoAwayFrame) {
      // Only the streams that the instance has not begun are told.
      reset = Http2Error.REFUSED_STREAM;
    }
    ReferenceCountUtil.release(event);
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (exchange != null) {
      exchange.onInstanceLost(reset);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    Sockets.logIfUnexpected(cause);
    // Tell the exchange first: the decoder would take the close for the end of a reply.
    channelInactive(context);
    channel.close();
  }

  private static final class ReplyDecoder extends HttpResponseDecoder {
    private boolean answersHead;

    ReplyDecoder() {
      super(BoundedHeaders.decoderConfig());
    }

    boolean isEmpty() {
      return actualReadableBytes() == 0;
    }

    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage message) {
      // The superclass expects a body after some 101s, as a draft of WebSockets had one.
      return answersHead
          || ((HttpResponse) message).status().codeClass() == HttpStatusClass.INFORMATIONAL
          || super.isContentAlwaysEmpty(message);
    }
  }
}
