package io.weft.cluster.http;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.concurrent.ScheduledFuture;
import io.weft.protocol.handshake.UnprovenConnections;
import io.weft.protocol.transport.Channels;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the time and the memory of one connection while it is <i>unproven</i>: until its first
 * request, and whenever its latest request had no token. A proxy sends everyone's requests over the
 * same connections, so a token vouches only for its own request.
 */
final class ConnectionGuard extends ChannelInboundHandlerAdapter {
  /** The time for a handshake and a head, or for a body, its reply and the next head. */
  static final Duration DEADLINE = Duration.ofSeconds(10);

  /** What is decoded ahead of an answer. Each line becomes objects many times its size. */
  static final int MAX_BYTES = 16 << 10;

  static final int MAX_LINES = 128;

  /**
   * A client that sends more may still be waiting to read its refusal, so its bytes are dropped.
   */
  private static final Duration DROP_TIME = Duration.ofSeconds(1);

  private static final int MAX_DROPPED_BYTES = 2 << 20;

  private final Channel channel;
  private final String address;
  private final UnprovenConnections unproven;
  private final UnprovenConnections notReading;
  private UnprovenConnections.@Nullable Place place;
  private UnprovenConnections.@Nullable Place placeWhileNotReading;
  private @Nullable ScheduledFuture<?> deadline;
  private int bytes;
  private int lines;
  private long droppedBytes;

  /** {@code notReading} holds the unproven connections that have replies queued in memory. */
  ConnectionGuard(
      Channel channel,
      String address,
      UnprovenConnections unproven,
      UnprovenConnections notReading) {
    this.channel = channel;
    this.address = address;
    this.unproven = unproven;
    this.notReading = notReading;
  }

  String address() {
    return address;
  }

  boolean isProved() {
    return place == null;
  }

  /** Call this for each request with a token. */
  void prove() {
    if (droppedBytes == 0) {
      leave();
    }
  }

  /** Call this for a new connection, and for each request without a token. */
  void awaitProof() {
    if (place == null) {
      place = unproven.add(address, this::abort);
    }
    bytes = 0;
    lines = 0;
    if (deadline == null || (droppedBytes == 0 && channel.isWritable())) {
      closeAfter(DEADLINE);
    }
  }

  /** Passes on one line at a time, since any line may end a head that has a token. */
  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf input = (ByteBuf) message;
    while (input.isReadable() && !isProved() && hasRoom()) {
      int length = Math.min(input.readableBytes(), MAX_BYTES - bytes);
      int lineEnd = input.bytesBefore(length, (byte) '\n');
      if (lineEnd >= 0) {
        length = lineEnd + 1;
        lines++;
      }
      bytes += length;
      context.fireChannelRead(input.readRetainedSlice(length));
    }
    if (!input.isReadable()) {
      input.release();
    } else if (isProved()) {
      context.fireChannelRead(input);
    } else {
      drop(input);
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    stopCountingAsNotReading();
    if (!isProved() && channel.isActive() && !channel.isWritable()) {
      placeWhileNotReading = notReading.add(address, this::abort);
    }
    context.fireChannelWritabilityChanged();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    leave();
  }

  private boolean hasRoom() {
    return droppedBytes == 0 && bytes < MAX_BYTES && lines < MAX_LINES;
  }

  private void drop(ByteBuf input) {
    if (droppedBytes == 0) {
      closeAfter(DROP_TIME);
    }
    droppedBytes += input.readableBytes();
    input.release();
    if (droppedBytes > MAX_DROPPED_BYTES) {
      abort();
    }
  }

  private void closeAfter(Duration time) {
    cancelDeadline();
    deadline = channel.eventLoop().schedule(this::abort, time.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void leave() {
    cancelDeadline();
    stopCountingAsNotReading();
    if (place != null) {
      place.leave();
      place = null;
    }
  }

  private void cancelDeadline() {
    if (deadline != null) {
      deadline.cancel(false);
      deadline = null;
    }
  }

  private void stopCountingAsNotReading() {
    if (placeWhileNotReading != null) {
      placeWhileNotReading.leave();
      placeWhileNotReading = null;
    }
  }

  private void abort() {
    Channels.abort(channel);
  }
}
