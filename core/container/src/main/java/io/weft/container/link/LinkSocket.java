package io.weft.container.link;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.NetSocket;
import io.vertx.core.parsetools.RecordParser;
import io.weft.sdk.internal.LinkCodec;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection between a container and its NodeManager. It closes when the other end
 * sends nonsense or stops reading, since a new connection begins by making up for what was lost.
 */
public final class LinkSocket<O> {
  private static final int MAX_MESSAGE_BYTES = 32 << 20;
  private static final int MAX_UNSENT_BYTES = 64 << 20;

  private final NetSocket socket;
  private final Class<O> outgoing;
  private int awaitedBytes = -1;
  private @Nullable String complaint;

  public LinkSocket(NetSocket socket, Class<O> outgoing) {
    this.socket = socket.setWriteQueueMaxSize(MAX_UNSENT_BYTES);
    this.outgoing = outgoing;
  }

  public <I> void receive(Class<I> incoming, Consumer<I> receiver, Runnable onClose) {
    RecordParser parser = RecordParser.newFixed(Integer.BYTES);
    parser.handler(
        bytes -> {
          if (awaitedBytes < 0) {
            awaitedBytes = bytes.getInt(0);
            if (awaitedBytes <= 0 || awaitedBytes > MAX_MESSAGE_BYTES) {
              parser.pause();
              close();
            } else {
              parser.fixedSizeMode(awaitedBytes);
            }
          } else {
            awaitedBytes = -1;
            parser.fixedSizeMode(Integer.BYTES);
            decode(bytes, incoming).ifPresent(receiver);
          }
        });
    socket.handler(parser).exceptionHandler(cause -> close()).closeHandler(closed -> onClose.run());
  }

  public void send(O message) {
    if (socket.writeQueueFull()) {
      close();
      return;
    }
    Buffer bytes = LinkCodec.encode(message, outgoing);
    socket.write(
        Buffer.buffer(Integer.BYTES + bytes.length())
            .appendInt(bytes.length())
            .appendBuffer(bytes));
  }

  /** What it could not read, if that is why it closed. */
  public Optional<String> complaint() {
    return Optional.ofNullable(complaint);
  }

  public void close() {
    socket.handler(null).close();
  }

  private <I> Optional<I> decode(Buffer bytes, Class<I> type) {
    try {
      return Optional.of(LinkCodec.decode(bytes.getBytes(), type));
    } catch (IllegalArgumentException nonsense) {
      complaint = nonsense.getMessage();
      close();
      return Optional.empty();
    }
  }
}
