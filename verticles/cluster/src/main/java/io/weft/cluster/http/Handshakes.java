package io.weft.cluster.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.stream.ChunkedWriteHandler;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Adds TLS to a server's connections. Anyone can make the server compute a handshake, so handshakes
 * have one thread of their own, on which addresses take turns.
 */
final class Handshakes {
  /** A handshake has two to five steps. */
  private static final int MAX_STEPS = 16;

  private static final int MAX_BYTES_WHILE_WAITING = 16 << 10;

  private record Step(Handshake handshake, Runnable work) {}

  /** The address whose turn is next comes first. */
  private final Map<String, Deque<Step>> waiting = new LinkedHashMap<>();

  private final WorkerExecutor thread;

  Handshakes(Vertx vertx) {
    this.thread = vertx.createSharedWorkerExecutor("weft-handshakes", 1);
  }

  void secure(Channel channel, String address, SslContext certificate) {
    Handshake handshake = new Handshake(channel, address);
    channel.pipeline().addFirst(handshake, certificate.newHandler(channel.alloc(), handshake));
    // With TLS, Vert.x sends a file in chunks.
    channel.pipeline().addBefore("handler", "chunkedWriter", new ChunkedWriteHandler());
  }

  /** A handshake that has begun goes first, so that a flood cannot leave all of them half done. */
  private synchronized void add(Step step, boolean begun) {
    Deque<Step> own =
        waiting.computeIfAbsent(step.handshake().address, first -> new ArrayDeque<>());
    if (begun) {
      own.addFirst(step);
    } else {
      own.addLast(step);
    }
  }

  private synchronized Step next() {
    Map.Entry<String, Deque<Step>> first = waiting.entrySet().iterator().next();
    Step step = first.getValue().removeFirst();
    waiting.remove(first.getKey());
    if (!first.getValue().isEmpty()) {
      waiting.put(first.getKey(), first.getValue());
    }
    return step;
  }

  private @Nullable Void runNext() {
    Step step = next();
    Channel channel = step.handshake().channel;
    if (channel.isActive()) {
      channel.eventLoop().execute(step.handshake()::readAgain);
      step.work().run();
    }
    return null;
  }

  /**
   * One connection's handshake. The TLS handler would keep all that arrives while a step waits, so
   * this handler stops the reading until then.
   */
  private final class Handshake extends ChannelDuplexHandler implements Executor {
    private final Channel channel;
    private final String address;
    private int steps;
    private boolean waits;
    private long bytesWhileWaiting;

    Handshake(Channel channel, String address) {
      this.channel = channel;
      this.address = address;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if it failed.
    public void execute(Runnable work) {
      SslHandler tls = channel.pipeline().get(SslHandler.class);
      boolean later = tls.handshakeFuture().isDone();
      // A later step of TLS 1.3 is a cheap change of keys. In TLS 1.2, it is a whole new handshake.
      if (++steps > MAX_STEPS
          || (later && !tls.engine().getSession().getProtocol().equals("TLSv1.3"))) {
        // The TLS handler would not let a close pass while it waits for this step.
        ChannelHandlerContext beneathTls = channel.pipeline().context(this);
        channel.eventLoop().execute(() -> beneathTls.close());
      } else if (later) {
        work.run();
      } else {
        waits = true;
        add(new Step(this, work), steps > 1);
        thread.executeBlocking(Handshakes.this::runNext, false);
      }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (waits) {
        bytesWhileWaiting += ((ByteBuf) message).readableBytes();
        channel.config().setAutoRead(!isFull());
      }
      context.fireChannelRead(message);
    }

    @Override
    public void read(ChannelHandlerContext context) {
      if (!isFull()) {
        context.read();
      }
    }

    private boolean isFull() {
      return bytesWhileWaiting > MAX_BYTES_WHILE_WAITING;
    }

    void readAgain() {
      waits = false;
      bytesWhileWaiting = 0;
      channel.config().setAutoRead(true);
    }
  }
}
