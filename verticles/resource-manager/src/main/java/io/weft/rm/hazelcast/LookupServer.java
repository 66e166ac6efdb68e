package io.weft.rm.hazelcast;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.weft.cluster.bus.SignedFrames;
import io.weft.cluster.host.Network;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.session.Frame;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells nodes where the ResourceManagers' buses are. {@link LookupClient} has the format. */
final class LookupServer {
  private static final Logger LOG = LoggerFactory.getLogger(LookupServer.class);
  private static final int TIMEOUT_SECONDS = 10;

  /** Only a node that has failed to join asks for a connection, and it asks again. */
  private static final int MAX_CALL_BACKS = 8;

  private final Executor callBacks =
      new ThreadPoolExecutor(
          0,
          MAX_CALL_BACKS,
          TIMEOUT_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new DefaultThreadFactory("weft-call-back", true));

  private final SignedFrames frames;
  private final Function<Boolean, Frame.Directory> directory;

  /** {@code directory} makes an answer, given whether the node could not be reached. */
  LookupServer(ClusterKey key, Function<Boolean, Frame.Directory> directory) {
    this.frames = new SignedFrames(key);
    this.directory = directory;
  }

  /** Answers one lookup on a connection that has proved the key. */
  void serve(Channel connection) {
    connection
        .pipeline()
        .addLast(
            new ReadTimeoutHandler(TIMEOUT_SECONDS),
            new LengthFieldBasedFrameDecoder(Short.MAX_VALUE, 0, Short.BYTES, 0, Short.BYTES),
            new LengthFieldPrepender(Short.BYTES),
            new SimpleChannelInboundHandler<ByteBuf>() {
              @Override
              protected void channelRead0(ChannelHandlerContext context, ByteBuf request) {
                answer(connection, (Frame.Lookup) frames.decode(ByteBufUtil.getBytes(request)));
              }

              @Override
              @SuppressWarnings("FutureReturnValueIgnored") // The connection closes either way.
              public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                LOG.debug("a lookup from {} failed", connection.remoteAddress(), cause);
                context.close();
              }
            });
  }

  private void answer(Channel connection, Frame.Lookup lookup) {
    String endpoint = lookup.callBack();
    if (endpoint == null) {
      reply(connection, false);
    } else {
      callBacks.execute(() -> reply(connection, !canConnectTo(endpoint)));
    }
  }

  private void reply(Channel connection, boolean unreachable) {
    connection
        .writeAndFlush(Unpooled.wrappedBuffer(frames.encode(directory.apply(unreachable))))
        .addListener(ChannelFutureListener.CLOSE);
  }

  /** A busy node may fail to answer a request, but its kernel still accepts a connection. */
  private static boolean canConnectTo(String endpoint) {
    try {
      Network.connect(Network.parseAddress(endpoint)).close();
      return true;
    } catch (IOException e) {
      LOG.warn("cannot reach the node that asks to join from {}: {}", endpoint, IoErrors.cause(e));
      return false;
    }
  }
}
