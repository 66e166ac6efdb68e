package io.weft.protocol.bus;

import io.weft.protocol.Blob;
import io.weft.protocol.Tagged;
import org.jspecify.annotations.Nullable;

/** One operation on the data that the containers of a bus share. */
@Tagged
public sealed interface DataCall {
  /** The limit for a map's name, a key and a value together. */
  int MAX_ENTRY_BYTES = 64 * 1024;

  /**
   * Changes nothing. The answer arrives after every {@link RouteUpdate} that was sent before it.
   */
  record Sync() implements DataCall {}

  record Get(String map, Blob key) implements DataCall {}

  /** When a {@link Write} takes effect. */
  enum Condition {
    ALWAYS,
    IF_ABSENT,
    IF_PRESENT,
    IF_EXPECTED
  }

  /**
   * Stores a value, or removes the key if the value is null. With a {@code ttlMillis} of 0, the
   * value never expires.
   */
  record Write(
      String map,
      Blob key,
      @Nullable Blob value,
      long ttlMillis,
      Condition condition,
      @Nullable Blob expected)
      implements DataCall {}

  record Clear(String map) implements DataCall {}

  record Size(String map) implements DataCall {}

  /**
   * Lists a map in the order of its keys' bytes. If the answer is not {@code applied}, more
   * follows, and its last value is the {@link Page#after} of the next page.
   *
   * @param page null from a container of release 0.1.0, which asks for the whole map at once
   */
  record Entries(String map, @Nullable Page page) implements DataCall {}

  /** The part of a map that follows a key, or with a null key its first part. */
  record Page(@Nullable Blob after, boolean keysOnly) {}

  record Add(String counter, long amount) implements DataCall {}

  record CompareAndSet(String counter, long expected, long value) implements DataCall {}

  /** Takes a lock. The answer comes once this call holds the lock. */
  record Lock(String name) implements DataCall {}

  /**
   * Releases a lock if the call numbered {@code lockCall} holds it, and otherwise ends that call's
   * wait.
   */
  record Unlock(String name, long lockCall) implements DataCall {}
}
