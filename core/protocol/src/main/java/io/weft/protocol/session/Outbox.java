package io.weft.protocol.session;

import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * The sending half of a session. It numbers messages, and keeps them until they are acknowledged.
 */
public final class Outbox<T> {
  private static final int MAX_BATCH = 128;

  /**
   * A batch ends with the message that takes it past this size, so that no frame blocks its event
   * loop for long.
   */
  private static final long MAX_BATCH_BYTES = Sizes.MIB;

  /** Messages with consecutive numbers, of which {@code first} is the lowest. */
  public record Batch<T>(long first, List<T> messages) {}

  private record Held<T>(T message, long bytes) {}

  private final int capacity;
  private final long maxBytes;
  private final ToLongFunction<T> heldBytes;
  private final Deque<Held<T>> unacknowledged = new ArrayDeque<>();
  private long first;
  private long bytes;

  /** {@code heldBytes} estimates the heap that a message takes while it waits. */
  public Outbox(int capacity, long maxBytes, ToLongFunction<T> heldBytes) {
    this.capacity = capacity;
    this.maxBytes = maxBytes;
    this.heldBytes = heldBytes;
  }

  /**
   * Returns false if the outbox is full. The session must then end, since it has lost a message.
   */
  public boolean offer(T message) {
    if (unacknowledged.size() >= capacity || bytes >= maxBytes) {
      return false;
    }
    Held<T> held = new Held<>(message, heldBytes.applyAsLong(message));
    bytes += held.bytes();
    return unacknowledged.add(held);
  }

  public long bytes() {
    return bytes;
  }

  public boolean isEmpty() {
    return unacknowledged.isEmpty();
  }

  public Batch<T> oldest() {
    List<T> messages = new ArrayList<>();
    long frameBytes = 0;
    for (Held<T> held : unacknowledged) {
      messages.add(held.message());
      frameBytes += Footprint.of(held.message());
      if (messages.size() == MAX_BATCH || frameBytes >= MAX_BATCH_BYTES) {
        break;
      }
    }
    return new Batch<>(first, messages);
  }

  public void acknowledge(Batch<T> batch) {
    for (long end = batch.first() + batch.messages().size(); first < end; first++) {
      bytes -= unacknowledged.remove().bytes();
    }
  }
}
