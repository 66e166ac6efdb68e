package io.weft.protocol.session;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The sending half of a session. It numbers messages, and keeps them until they are acknowledged.
 */
public final class Outbox<T> {
  private static final int MAX_BATCH = 128;

  /** Messages with consecutive numbers, of which {@code first} is the lowest. */
  public record Batch<T>(long first, List<T> messages) {}

  private final int capacity;
  private final Deque<T> unacknowledged = new ArrayDeque<>();
  private long first;

  public Outbox(int capacity) {
    this.capacity = capacity;
  }

  /** Returns false if it is full. The session must then end, as a message is missing from it. */
  public boolean offer(T message) {
    return unacknowledged.size() < capacity && unacknowledged.add(message);
  }

  public boolean isEmpty() {
    return unacknowledged.isEmpty();
  }

  public Batch<T> oldest() {
    return new Batch<>(first, unacknowledged.stream().limit(MAX_BATCH).toList());
  }

  public void acknowledge(Batch<T> batch) {
    for (long end = batch.first() + batch.messages().size(); first < end; first++) {
      unacknowledged.remove();
    }
  }
}
