package io.weft.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http2.Http2Error;
import java.util.List;

/** Serves the requests of an HTTP/1 connection, one after the other. */
@SuppressWarnings("FutureReturnValueIgnored") // A close that hangs is ended by a deadline.
final class Http1Handler extends ClientHandler {
  /** An unwanted body up to this size is read and dropped, to keep the connection. */
  private static final long MAX_DROPPED_BYTES = 64 << 10;

  /** The decoder keeps a buffer as large as the longest line that it has seen. */
  private static final int LARGE_HEAD_BYTES = 8 << 10;

  private final RequestDecoder decoder = new RequestDecoder();
  private final ReplyEncoder encoder = new ReplyEncoder();
  private boolean keepAlive;
  private boolean version10;
  private boolean canDropBody;

  private Http1Handler(ClientConnection connection) {
    super(connection, connection.channel());
  }

  static void addTo(ClientConnection connection) {
    Http1Handler handler = new Http1Handler(connection);
    connection.channel().pipeline().addLast(handler.encoder, handler.decoder, handler);
  }

  /** Gives the connection to a tunnel, with the bytes that have followed the request. */
  void handOver(ChannelHandler tunnel) {
    channel.pipeline().replace(this, null, tunnel);
    channel.pipeline().remove(encoder);
    channel.pipeline().remove(decoder);
  }

  @Override
  void onRequest(Request request) {
    HttpRequest head = request.head();
    version10 = request.isVersion10();
    encoder.answersHead = head.method().equals(HttpMethod.HEAD);
    keepAlive =
        request.rejection() == null
            && HttpUtil.isKeepAlive(head)
            && (request.headBytes() < LARGE_HEAD_BYTES || !connection.connections().isCrowded());
    canDropBody =
        keepAlive
            && request.hasBody()
            && !HttpUtil.is100ContinueExpected(head)
            && HttpUtil.getContentLength(head, Long.MAX_VALUE) <= MAX_DROPPED_BYTES;
  }

  @Override
  void frame(HttpResponse reply, boolean requestEnded) {
    int status = reply.status().code();
    boolean endsByItself =
        encoder.answersHead
            || status == HttpResponseStatus.NO_CONTENT.code()
            || status == HttpResponseStatus.NOT_MODIFIED.code()
            || HttpUtil.isContentLengthSet(reply);
    if (!endsByItself && !version10) {
      reply.headers().set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
    }
    keepAlive &=
        (endsByItself || !version10) && (requestEnded || canDropBody) && !connection.isClosing();
    if (!keepAlive) {
      reply.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
    } else if (version10) {
      reply.headers().set(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
    }
  }

  @Override
  void onReplySent(boolean requestEnded) {
    if (!keepAlive || connection.isClosing()) {
      decoder.dropping = true;
      connection.linger();
    }
    setReading(true);
  }

  @Override
  void cutOff(Http2Error reason) {
    connection.abort();
  }

  /** The end of a connection comes behind its body, so it is seen only if that is small. */
  @Override
  void watchForClose() {
    decoder.readAheadBytes = Limits.READ_BYTES;
    channel.config().setAutoRead(decoder.undecodedBytes() < decoder.readAheadBytes);
  }

  @Override
  int undecodedBytes() {
    return decoder.undecodedBytes();
  }

  @Override
  public void setReading(boolean reading) {
    decoder.paused = !reading;
    if (reading) {
      decoder.readAheadBytes = 0;
      channel.config().setAutoRead(true);
      if (decoder.undecodedBytes() > 0) {
        // Later, since this call may come from within the decoder.
        channel.eventLoop().execute(this::decodeWaitingBytes);
      }
    }
  }

  private void decodeWaitingBytes() {
    ChannelHandlerContext beforeDecoder = channel.pipeline().context(encoder);
    if (beforeDecoder != null && channel.isActive()) {
      beforeDecoder.fireChannelRead(Unpooled.EMPTY_BUFFER).fireChannelReadComplete();
    }
  }

  /**
   * While the decoder is paused, a body or a pipelined request waits as bytes. The socket is read
   * until some have come, so that a client that leaves is noticed.
   */
  private final class RequestDecoder extends HttpRequestDecoder {
    private boolean paused;
    private boolean dropping;
    private int readAheadBytes;

    RequestDecoder() {
      super(BoundedHeaders.decoderConfig());
    }

    int undecodedBytes() {
      return actualReadableBytes();
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out)
        throws Exception {
      if (dropping) {
        in.skipBytes(in.readableBytes());
        connection.consumed(0);
      } else if (paused) {
        channel.config().setAutoRead(in.readableBytes() < readAheadBytes);
      } else {
        super.decode(context, in, out);
      }
    }

    /** The superclass would ask for more bytes, since it has produced nothing. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) throws Exception {
      if (paused) {
        context.fireChannelReadComplete();
      } else {
        super.channelReadComplete(context);
      }
    }
  }

  private static final class ReplyEncoder extends HttpResponseEncoder {
    private boolean answersHead;

    @Override
    protected boolean isContentAlwaysEmpty(HttpResponse reply) {
      return answersHead || super.isContentAlwaysEmpty(reply);
    }
  }
}
