package io.weft.yarn.node;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.ScheduledFuture;
import io.weft.protocol.handshake.UnprovenConnections;
import io.weft.yarn.shared.Endpoint;
import java.io.IOException;
import java.net.URL;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.mapreduce.security.SecureShuffleUtils;
import org.apache.hadoop.mapreduce.security.token.JobTokenSecretManager;

/**
 * Lets a connection through to Hadoop's shuffle once its first request bears a job's signature.
 * Until then, the connection is bounded in time and memory, and its errors are not logged.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if a close failed.
final class ShuffleGuard extends ChannelInboundHandlerAdapter {
  /** Each line of a head becomes objects many times its size. */
  private static final int MAX_LINES = 128;

  private final LineLimit lineLimit = new LineLimit();
  private final JobTokenSecretManager jobs;
  private final int port;
  private final UnprovenConnections.Place place;
  private final ScheduledFuture<?> deadline;
  private boolean refused;

  private ShuffleGuard(
      SocketChannel channel, UnprovenConnections unproven, JobTokenSecretManager jobs) {
    Runnable close = channel::close;
    this.jobs = jobs;
    this.port = channel.localAddress().getPort();
    this.place = unproven.add(channel.remoteAddress().getAddress().getHostAddress(), close);
    this.deadline =
        channel
            .eventLoop()
            .schedule(close, Endpoint.PROOF_DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Guards a new connection that has Hadoop's handlers. */
  static void addTo(
      SocketChannel channel, UnprovenConnections unproven, JobTokenSecretManager jobs) {
    ShuffleGuard guard = new ShuffleGuard(channel, unproven, jobs);
    channel.pipeline().addAfter("http", "guard", guard).addFirst(guard.lineLimit);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (!refused && message instanceof HttpRequest request && isSigned(request)) {
      context.pipeline().remove(lineLimit).remove(this);
      context.fireChannelRead(message);
      return;
    }
    ReferenceCountUtil.release(message);
    if (!refused) {
      refused = true;
      context
          .writeAndFlush(
              new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.UNAUTHORIZED))
          .addListener(ChannelFutureListener.CLOSE);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    context.close();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    deadline.cancel(false);
    place.leave();
  }

  private boolean isSigned(HttpRequest request) {
    String hash = request.headers().get(SecureShuffleUtils.HTTP_HEADER_URL_HASH);
    try {
      List<String> job = new QueryStringDecoder(request.uri()).parameters().get("job");
      if (hash == null || job == null) {
        return false;
      }
      SecureShuffleUtils.verifyReply(
          hash,
          SecureShuffleUtils.buildMsgFrom(new URL("http", "", port, request.uri())),
          jobs.retrieveTokenSecret(job.get(0)));
      return true;
    } catch (IOException | IllegalArgumentException e) {
      return false;
    }
  }

  private static final class LineLimit extends ChannelInboundHandlerAdapter {
    private int lines;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      ByteBuf input = (ByteBuf) message;
      input.forEachByte(each -> each != '\n' || ++lines <= MAX_LINES);
      if (lines > MAX_LINES) {
        input.release();
        context.close();
      } else {
        context.fireChannelRead(input);
      }
    }
  }
}
