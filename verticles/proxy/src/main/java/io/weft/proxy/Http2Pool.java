package io.weft.proxy;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2SettingsFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.ScheduledFuture;
import io.weft.protocol.transport.Channels;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The HTTP/2 connections to one instance, which carry gRPC calls. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure closes the connection, which is noticed.
final class Http2Pool {
  /** A connection has 2^30 stream numbers. */
  private static final int MAX_CALLS = 1_000_000_000;

  private final List<Connection> connections = new ArrayList<>();
  private final Instance instance;
  private @Nullable Future<Void> connecting;

  Http2Pool(Instance instance) {
    this.instance = instance;
  }

  /** Opens a stream, on a new connection if the others are full. */
  Future<Channel> open() {
    Promise<Channel> result = instance.loop().newPromise();
    open(result);
    return result;
  }

  void closeIdle(long now) {
    List.copyOf(connections).forEach(connection -> connection.closeIfIdle(now));
  }

  private void open(Promise<Channel> result) {
    for (Connection connection : connections) {
      if (connection.hasRoom()) {
        connection.openStream(result);
        return;
      }
    }
    if (connecting == null || connecting.isDone()) {
      connecting = connect();
    }
    connecting.addListener(
        done -> {
          if (done.isSuccess()) {
            open(result);
          } else {
            result.setFailure(done.cause());
          }
        });
  }

  private Future<Void> connect() {
    Promise<Void> ready = instance.loop().newPromise();
    instance
        .connect(
            channel -> {
              Http2FrameCodec codec =
                  Http2FrameCodecBuilder.forClient()
                      .initialSettings(Http2Connections.settings().pushEnabled(false))
                      .build();
              channel
                  .pipeline()
                  .addLast(
                      codec,
                      new Http2MultiplexHandler(Sockets.initializer(Channel::close)),
                      new Connection(channel, codec, ready));
            })
        .addListener(
            done -> {
              if (!done.isSuccess()) {
                ready.tryFailure(done.cause());
              }
            });
    return ready;
  }

  /** A connection is ready once the instance's settings have said how many streams it takes. */
  private final class Connection extends ChannelInboundHandlerAdapter {
    private final Channel channel;
    private final Http2Connection state;
    private final Promise<Void> ready;
    private int streams;
    private int calls;
    private long idleSince = System.nanoTime();

    Connection(Channel channel, Http2FrameCodec codec, Promise<Void> ready) {
      this.channel = channel;
      this.state = codec.connection();
      this.ready = ready;
    }

    boolean hasRoom() {
      int allowed = Math.min(Limits.STREAMS, Math.max(1, state.local().maxActiveStreams()));
      return channel.isActive()
          && !state.goAwayReceived()
          && Math.max(streams, state.numActiveStreams()) < allowed
          && calls < MAX_CALLS;
    }

    void openStream(Promise<Channel> result) {
      streams++;
      calls++;
      Future<Http2StreamChannel> opened =
          new Http2StreamChannelBootstrap(channel)
              .handler(Sockets.initializer(InstanceHandler::addToStream))
              .open();
      opened.addListener(
          done -> {
            if (done.isSuccess()) {
              opened.getNow().closeFuture().addListener(closed -> onStreamClosed());
              result.setSuccess(opened.getNow());
            } else {
              onStreamClosed();
              result.setFailure(done.cause());
            }
          });
    }

    void closeIfIdle(long now) {
      if (streams == 0 && !instance.keeps(idleSince, now)) {
        connections.remove(this);
        channel.close();
      }
    }

    private void onStreamClosed() {
      streams--;
      idleSince = System.nanoTime();
      closeIfIdle(idleSince);
    }

    @Override
    public void channelActive(ChannelHandlerContext context) {
      Http2Connections.widenWindow(context);
      ScheduledFuture<?> deadline =
          context
              .executor()
              .schedule(
                  () -> Channels.abort(channel), Sockets.CONNECT_MILLIS, TimeUnit.MILLISECONDS);
      ready.addListener(done -> deadline.cancel(false));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object frame) {
      if (frame instanceof Http2SettingsFrame && !ready.isDone()) {
        connections.add(this);
        idleSince = System.nanoTime();
        ready.setSuccess(null);
      }
      ReferenceCountUtil.release(frame);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      connections.remove(this);
      ready.tryFailure(new IOException("it does not speak HTTP/2 without TLS, as gRPC needs"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      Http2Connections.onError(context, cause);
    }
  }
}
