package io.weft.container.link;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelHandlerContext;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.internal.net.NetSocketInternal;
import io.vertx.core.net.NetSocket;
import io.vertx.core.parsetools.RecordParser;
import io.weft.api.Sizes;
import io.weft.sdk.internal.LinkCodec;
import java.util.Optional;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * One end of a connection between a container and its NodeManager. The socket closes when the other
 * end sends something unreadable or stops reading. That is safe, since a new connection begins by
 * repeating what was lost.
 *
 * <p>A frame is a length and a message. The end that closes for a fault first sends its reason as
 * text, under a negative length, so that both ends can log the reason.
 */
public final class LinkSocket<O> {
  private static final int MAX_MESSAGE_BYTES = 32 << 20;
  private static final int MAX_UNSENT_BYTES = 64 << 20;
  private static final int MAX_REASON_BYTES = 1000;

  /** How long a closed link keeps its unsent bytes, in case the other end reads again. */
  private static final long LINGER_SECONDS = 60;

  private final RecordParser parser = RecordParser.newFixed(Integer.BYTES);
  private final NetSocket socket;
  private final Class<O> outgoing;
  private final Consumer<String> onFault;
  private final UnsentBytes ofAllLinks;

  private Runnable onClose = () -> {};
  private int awaitedBytes;
  private long unsentBytes;
  private boolean closed;

  /** {@code onFault} is told why the link closed, unless one end simply went away. */
  public LinkSocket(NetSocket socket, Class<O> outgoing, Consumer<String> onFault) {
    this(socket, outgoing, onFault, UnsentBytes.unlimited());
  }

  /** Makes a socket whose unsent bytes also count against a limit that all links share. */
  public LinkSocket(
      NetSocket socket, Class<O> outgoing, Consumer<String> onFault, UnsentBytes ofAllLinks) {
    this.ofAllLinks = ofAllLinks;
    this.socket = socket.setWriteQueueMaxSize(MAX_UNSENT_BYTES);
    this.outgoing = outgoing;
    this.onFault = onFault;
  }

  /**
   * Begins to read. {@code whenClosed} runs once, and never inside a call of {@link #send} or
   * {@link #close}.
   */
  public <I> void receive(Class<I> incoming, Consumer<I> receiver, Runnable whenClosed) {
    Context context = requireNonNull(Vertx.currentContext());
    onClose = () -> context.runOnContext(later -> whenClosed.run());
    parser.handler(
        bytes -> {
          int length = awaitedBytes;
          awaitedBytes = 0;
          parser.fixedSizeMode(Integer.BYTES);
          if (length == 0) {
            expect(bytes.getInt(0));
          } else if (length > 0) {
            decode(bytes, incoming).ifPresent(receiver);
          } else {
            onFault.accept(
                "the other end closed it: " + bytes.toString().replaceAll("\\p{C}", "?"));
            close();
          }
        });
    socket.handler(parser).exceptionHandler(cause -> close()).closeHandler(gone -> close());
  }

  public void send(O message) {
    if (closed) {
      return;
    }
    if (socket.writeQueueFull()) {
      fail("over " + Sizes.format(MAX_UNSENT_BYTES) + " of messages were not read");
      return;
    }
    if (!ofAllLinks.allowsMoreFor(unsentBytes)) {
      fail(Sizes.format(unsentBytes) + " of messages were not read, and the node needs the memory");
      return;
    }
    Buffer bytes = LinkCodec.encode(message, outgoing);
    if (bytes.length() > MAX_MESSAGE_BYTES) {
      fail(badLength(bytes.length()));
    } else {
      write(bytes.length(), bytes);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing more could be done if it failed.
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    parser.pause();
    // An orderly close waits until all is written, which a stalled reader would put off for ever.
    ChannelHandlerContext channel = ((NetSocketInternal) socket).channelHandlerContext();
    ScheduledFuture<?> abort =
        channel.executor().schedule(() -> channel.close(), LINGER_SECONDS, TimeUnit.SECONDS);
    channel.channel().closeFuture().addListener(gone -> abort.cancel(false));
    socket.handler(null).close();
    onClose.run();
  }

  private void expect(int length) {
    if (length == 0 || length > MAX_MESSAGE_BYTES || length < -MAX_REASON_BYTES) {
      fail(badLength(length));
    } else {
      awaitedBytes = length;
      parser.fixedSizeMode(Math.abs(length));
    }
  }

  private <I> Optional<I> decode(Buffer bytes, Class<I> type) {
    try {
      return Optional.of(LinkCodec.decode(bytes.getBytes(), type));
    } catch (IllegalArgumentException unreadable) {
      fail("a message cannot be read: " + unreadable.getMessage());
      return Optional.empty();
    }
  }

  private void fail(String reason) {
    Buffer text = Buffer.buffer(reason);
    int length = Math.min(text.length(), MAX_REASON_BYTES);
    write(-length, text.slice(0, length));
    onFault.accept(reason);
    close();
  }

  private void write(int length, Buffer bytes) {
    int frameBytes = Integer.BYTES + bytes.length();
    count(frameBytes);
    socket
        .write(Buffer.buffer(frameBytes).appendInt(length).appendBuffer(bytes))
        .onComplete(sentOrDropped -> count(-frameBytes));
  }

  private void count(long bytes) {
    unsentBytes += bytes;
    ofAllLinks.add(bytes);
  }

  private static String badLength(int length) {
    return "a message has the length %d, and must have 1 B to %s"
        .formatted(length, Sizes.format(MAX_MESSAGE_BYTES));
  }
}
