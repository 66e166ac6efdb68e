package io.weft.protocol;

import io.weft.api.Refusal;

/**
 * Refuses data from a later release of Weft by its format version, before the rest of it is read.
 */
public final class Versions {
  private record Versioned(int version) {}

  private Versions() {}

  public static String mismatch(Object what, long found, long known) {
    return what
        + " has format version "
        + found
        + ", and this Weft reads "
        + known
        + "; upgrade Weft";
  }

  public static void require(Object what, long found, long known) {
    if (found > known) {
      throw Refusal.failed(mismatch(what, found, known));
    }
  }

  /** As {@link Codec#decode}, for an object whose {@code version} must be at most {@code known}. */
  public static <T> T decode(Object what, byte[] json, int known, Class<T> type) {
    require(what, Codec.decode(json, Versioned.class).version(), known);
    return Codec.decode(json, type);
  }
}
