package io.weft.proxy;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.weft.protocol.transport.Channels;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One direction of a transfer. The source is not read while a write to the sink is unfinished, so a
 * flow holds two reads at most.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The sink's handler learns of a failure.
final class Flow {
  /** Where the bytes come from. */
  interface Source {
    void setReading(boolean reading);
  }

  /** A message takes about this much memory besides its bytes, until it is written. */
  private static final int MESSAGE_BYTES = 256;

  private final Channel sink;
  private final Source source;
  private final ClientConnection client;
  private final Connections connections;
  private final int heldBytes;
  private @Nullable ChannelFuture lastWrite;
  private int unflushedBytes;
  private boolean stalled;
  private long stalledSince;

  /** The sender on an HTTP/2 stream may fill its window though the stream is not read. */
  Flow(Source source, boolean fromStream, Channel sink, ClientConnection client) {
    this.source = source;
    this.sink = sink;
    this.client = client;
    this.connections = client.connections();
    this.heldBytes = 2 * Limits.READ_BYTES + (fromStream ? Http2CodecUtil.DEFAULT_WINDOW_SIZE : 0);
  }

  ChannelFuture write(Object message, int bytes) {
    ChannelFuture written = sink.write(message);
    lastWrite = written;
    client.carried(bytes);
    unflushedBytes += bytes + MESSAGE_BYTES;
    if (unflushedBytes >= Limits.READ_BYTES) {
      flush();
    }
    return written;
  }

  void flush() {
    if (unflushedBytes > 0) {
      unflushedBytes = 0;
      sink.flush();
      if (!stalled) {
        awaitLastWrite();
      }
    }
  }

  /** Flushes, and runs {@code action} once all that was written has left or failed. */
  void afterWrites(Runnable action) {
    flush();
    if (lastWrite == null || lastWrite.isDone()) {
      action.run();
    } else {
      lastWrite.addListener(done -> action.run());
    }
  }

  boolean isStalled() {
    return stalled;
  }

  boolean isStalledFor(Duration limit, long now) {
    return stalled && now - stalledSince > limit.toNanos();
  }

  int heldBytes() {
    return heldBytes;
  }

  /** Gives up on the sink. A stream's reset would only queue up behind a full connection. */
  void abort() {
    if (!(sink instanceof Http2StreamChannel)) {
      Channels.abort(sink);
    } else if (Sockets.isDrained(sink.parent())) {
      sink.close();
    } else {
      Channels.abort(sink.parent());
    }
  }

  private void awaitLastWrite() {
    ChannelFuture awaited = requireNonNull(lastWrite);
    boolean was = stalled;
    stalled = !awaited.isDone();
    if (stalled != was) {
      source.setReading(!stalled);
    }
    if (!awaited.isDone()) {
      stalledSince = System.nanoTime();
      connections.stall(this);
      awaited.addListener(
          done -> {
            connections.unstall(this);
            unflushedBytes = 0;
            sink.flush();
            awaitLastWrite();
          });
    }
  }
}
