package io.weft.engine.state;

import io.weft.api.ContainerId;
import io.weft.protocol.Blob;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * One piece of a bus's shared data.
 *
 * @param value a map's value, or no bytes
 * @param number a counter's value, or the number of the call that holds a lock
 * @param holder whose call that is
 * @param expiresAtMillis when a map's entry goes, or null
 */
public record SharedValue(
    Blob value, long number, @Nullable ContainerId holder, @Nullable Long expiresAtMillis) {
  private static final Blob NO_BYTES = new Blob(new byte[0]);

  /** About what the tree and the records take, so that tiny cells count too. */
  private static final int OVERHEAD_BYTES = 128;

  /** Each kind has names of its own. */
  public enum Kind {
    MAP,
    COUNTER,
    LOCK
  }

  /** Only a map's entries have bytes in {@code key}. */
  public record Key(Kind kind, String name, Blob key) implements Comparable<Key> {
    private static final Comparator<Key> ORDER =
        Comparator.comparing(Key::kind).thenComparing(Key::name).thenComparing(Key::key);

    /** A counter's or a lock's, or the lowest that a map can have. */
    public static Key of(Kind kind, String name) {
      return new Key(kind, name, NO_BYTES);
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

  /** What a cell takes of its bus's allowance. */
  public static long bytes(Key key, @Nullable SharedValue cell) {
    return cell == null
        ? 0
        : OVERHEAD_BYTES + key.name().length() + key.key().length() + cell.value().length();
  }
}
