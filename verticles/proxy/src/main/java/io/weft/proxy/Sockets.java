package io.weft.proxy;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.EventLoop;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.CodecException;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameStreamException;
import io.vertx.core.Context;
import io.vertx.core.internal.ContextInternal;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.function.Consumer;
import jdk.net.ExtendedSocketOptions;

/** Opens the proxy's sockets, all on its one event loop. */
final class Sockets {
  static final int CONNECT_MILLIS = 2000;

  /**
   * The kernel's buffers count against the container's memory, and would grow to several MiB each.
   * Linux doubles these sizes.
   */
  private static final int BUFFER_BYTES = 32 << 10;

  /** A transfer gets one buffer's worth through in each round trip, and clients may be far away. */
  private static final int WIDE_BUFFER_BYTES = 256 << 10;

  private static final int BACKLOG = 4096;

  /** These find a peer whose host has vanished, within a minute. */
  private static final Map<ChannelOption<Integer>, Integer> KEEP_ALIVE =
      Map.of(
          NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE), 30,
          NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL), 10,
          NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT), 3);

  private final EventLoop loop;
  private final ServerBootstrap server;
  private final Bootstrap client;

  Sockets(Context context) {
    ContextInternal internal = (ContextInternal) context;
    loop = internal.nettyEventLoop();
    // One arena for the one thread, with chunks of 512 KiB and small caches.
    ByteBufAllocator buffers = new PooledByteBufAllocator(true, 1, 1, 8192, 6, 32, 8, true);
    RecvByteBufAllocator reads = new AdaptiveRecvByteBufAllocator(512, 2048, Limits.READ_BYTES);
    server =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_BACKLOG, BACKLOG)
            // A connection's largest window is settled before it is accepted.
            .option(ChannelOption.SO_RCVBUF, WIDE_BUFFER_BYTES)
            .childOption(ChannelOption.SO_RCVBUF, 2 * BUFFER_BYTES)
            .childOption(ChannelOption.SO_SNDBUF, BUFFER_BYTES)
            .childOption(ChannelOption.SO_KEEPALIVE, true)
            .childOption(ChannelOption.ALLOCATOR, buffers)
            .childOption(ChannelOption.RECVBUF_ALLOCATOR, reads);
    client =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .resolver(internal.owner().nameResolver().nettyAddressResolverGroup())
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
            .option(ChannelOption.SO_RCVBUF, BUFFER_BYTES)
            .option(ChannelOption.SO_SNDBUF, BUFFER_BYTES)
            .option(ChannelOption.SO_KEEPALIVE, true)
            .option(ChannelOption.ALLOCATOR, buffers)
            .option(ChannelOption.RECVBUF_ALLOCATOR, reads);
    KEEP_ALIVE.forEach(server::childOption);
    KEEP_ALIVE.forEach(client::option);
  }

  EventLoop loop() {
    return loop;
  }

  ChannelFuture listen(InetSocketAddress address, Consumer<Channel> onAccept) {
    return server.clone().childHandler(initializer(onAccept)).bind(address);
  }

  ChannelFuture connect(InetSocketAddress address, Consumer<Channel> setUp) {
    return client.clone().handler(initializer(setUp)).connect(address);
  }

  static void setWideBuffers(Channel client, boolean wide) {
    if (client.isActive()) {
      client.config().setOption(ChannelOption.SO_SNDBUF, wide ? WIDE_BUFFER_BYTES : BUFFER_BYTES);
      client
          .config()
          .setOption(ChannelOption.SO_RCVBUF, wide ? WIDE_BUFFER_BYTES : 2 * BUFFER_BYTES);
    }
  }

  /** Whether the kernel has taken all that was written. */
  static boolean isDrained(Channel socket) {
    ChannelOutboundBuffer unsent = socket.unsafe().outboundBuffer();
    return unsent != null && unsent.isEmpty();
  }

  /** Logs a fault of the proxy's own. What peers and networks cause is not worth a line. */
  static void logIfUnexpected(Throwable cause) {
    if (!(cause instanceof IOException
        || cause instanceof CodecException
        || cause instanceof Http2Exception
        || cause instanceof Http2FrameStreamException)) {
      System.err.print("weft: the proxy has closed a connection: ");
      cause.printStackTrace(System.err);
    }
  }

  static ChannelHandler initializer(Consumer<Channel> setUp) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        setUp.accept(channel);
      }
    };
  }
}
