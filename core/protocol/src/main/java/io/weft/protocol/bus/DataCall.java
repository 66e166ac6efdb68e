package io.weft.protocol.bus;

import io.weft.protocol.Blob;
import io.weft.protocol.Tagged;
import org.jspecify.annotations.Nullable;

/** One operation on the data that the containers of a bus share. */
@Tagged
public sealed interface DataCall {
  /** A name, a key and a value together. */
  int MAX_ENTRY_BYTES = 64 * 1024;

  /** Changes nothing. Its answer follows all news of the bus so far. */
  record Sync() implements DataCall {}

  record Get(String map, Blob key) implements DataCall {}

  /** When a {@link Write} takes effect. */
  enum Condition {
    ALWAYS,
    IF_ABSENT,
    IF_PRESENT,
    IF_EXPECTED
  }

  /** Stores a value, or with none, removes the key. A {@code ttlMillis} of 0 means for ever. */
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

  record Entries(String map) implements DataCall {}

  record Add(String counter, long amount) implements DataCall {}

  record CompareAndSet(String counter, long expected, long value) implements DataCall {}

  /** Answered once the lock is this call's. */
  record Lock(String name) implements DataCall {}

  /** Frees the lock if the call with this number holds it, and otherwise ends that call's wait. */
  record Unlock(String name, long lockCall) implements DataCall {}
}
