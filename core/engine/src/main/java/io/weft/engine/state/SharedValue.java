package io.weft.engine.state;

import io.weft.api.ContainerId;
import io.weft.protocol.Blob;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One piece of a bus's shared data: a map's entry, a counter or a lock.
 *
 * @param value a map entry's value, and otherwise empty
 * @param number a counter's value, or the number of the call that took a lock
 * @param holder the container that holds a lock
 * @param expiresAtMillis when a map's entry expires, or null
 */
public record SharedValue(
    Blob value, long number, @Nullable ContainerId holder, @Nullable Long expiresAtMillis) {
  private static final Blob NO_BYTES = new Blob(new byte[0]);

  /** Each kind has its own namespace. */
  public enum Kind {
    MAP,
    COUNTER,
    LOCK
  }

  /** {@code key} is empty except for a map's entry. */
  public record Key(Kind kind, String name, Blob key) implements Comparable<Key> {
    private static final Comparator<Key> ORDER =
        Comparator.comparing(Key::kind).thenComparing(Key::name).thenComparing(Key::key);

    /** The key of a counter or a lock, or the lowest key that a map can have. */
    public static Key of(Kind kind, String name) {
      return new Key(kind, name, NO_BYTES);
    }

    /** The length of the name, the key and a value together. */
    public int lengthWith(SharedValue value) {
      return name.length() + key.length() + value.value().length();
    }

    @Override
    public int compareTo(Key other) {
      return ORDER.compare(this, other);
    }
  }

  public static SharedValue counter(long value) {
    return new SharedValue(NO_BYTES, value, null, null);
  }

  public static SharedValue lock(ContainerId holder, long call) {
    return new SharedValue(NO_BYTES, call, holder, null);
  }
}
