package io.weft.proxy;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.weft.protocol.transport.Channels;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A client's socket, beneath TLS and HTTP. It knows what is open on it, and since when nothing. */
@SuppressWarnings("FutureReturnValueIgnored") // A close that hangs is ended by a deadline.
final class ClientConnection extends ChannelInboundHandlerAdapter {
  /** How long a closing connection is read, since a close with unread bytes loses the reply. */
  private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A connection that carries this much between two ticks asks for wide buffers. */
  private static final int BULK_BYTES = 32 << 10;

  private final List<Transfer> open = new ArrayList<>(1);
  private final Channel channel;
  private final Listener listener;
  private final Connections connections;
  private final ForwardingHeaders forwarding;
  private long idleSince = System.nanoTime();
  private int unconsumedBytes;
  private int reportedBytes;
  private long carriedBytes;
  private boolean wide;
  private boolean closing;

  ClientConnection(Channel channel, Listener listener, Connections connections) {
    this.channel = channel;
    this.listener = listener;
    this.connections = connections;
    this.forwarding =
        new ForwardingHeaders(
            ((InetSocketAddress) channel.remoteAddress()).getAddress(),
            (InetSocketAddress) channel.localAddress(),
            listener.routes().hasTls());
    connections.add(this);
    channel.closeFuture().addListener(closed -> connections.remove(this));
  }

  Channel channel() {
    return channel;
  }

  Listener listener() {
    return listener;
  }

  Connections connections() {
    return connections;
  }

  ForwardingHeaders forwarding() {
    return forwarding;
  }

  void begin(Transfer transfer) {
    open.add(transfer);
  }

  void end(Transfer transfer) {
    open.remove(transfer);
    idleSince = System.nanoTime();
  }

  boolean isIdle() {
    return open.isEmpty();
  }

  long idleSince() {
    return idleSince;
  }

  boolean hasRequests() {
    return open.stream().anyMatch(Exchange.class::isInstance);
  }

  boolean isClosing() {
    return closing;
  }

  /** Notes that what was read has been passed on, but for {@code leftBytes}. */
  void consumed(int leftBytes) {
    unconsumedBytes = leftBytes;
    if (leftBytes < reportedBytes) {
      reportInput();
    }
  }

  /** Counts the bytes of bodies and tunnels, in either direction. */
  void carried(int bytes) {
    carriedBytes += bytes;
    if (!wide && carriedBytes >= BULK_BYTES && channel.isActive() && connections.widen(this)) {
      wide = true;
      Sockets.setWideBuffers(channel, true);
    }
  }

  /** Takes no further request, and closes once the open ones have ended. */
  void shutDown() {
    closing = true;
    // The HTTP/2 codec turns a close into a GOAWAY, and waits for its streams.
    if (isIdle() || channel.pipeline().get(Http2FrameCodec.class) != null) {
      idleSince = System.nanoTime();
      channel.close();
    }
  }

  /** Sends no more, and closes when the client does, or after a few seconds. */
  void linger() {
    closing = true;
    Tunnel.shutDownOutput(channel);
  }

  void abort() {
    connections.remove(this);
    Channels.abort(channel);
  }

  void expire(long now) {
    if (wide && carriedBytes == 0 && Sockets.isDrained(channel)) {
      wide = false;
      connections.narrow(this);
      Sockets.setWideBuffers(channel, false);
    }
    carriedBytes = 0;
    if (!isIdle()) {
      List.copyOf(open).forEach(transfer -> transfer.expire(now));
    } else if (closing && now - idleSince > LINGER_NANOS) {
      abort();
    } else if (!closing && now - idleSince > connections.limits().idle().toNanos()) {
      shutDown();
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object bytes) {
    unconsumedBytes += ((ByteBuf) bytes).readableBytes();
    context.fireChannelRead(bytes);
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext context) {
    context.fireChannelReadComplete();
    if (unconsumedBytes != reportedBytes) {
      reportInput();
    }
  }

  private void reportInput() {
    if (channel.isOpen()) {
      reportedBytes = unconsumedBytes;
      connections.holdInput(this, reportedBytes);
    }
  }
}
