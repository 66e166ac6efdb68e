package io.weft.protocol;

import io.weft.api.Refusal;

/** Refuses what a later Weft has written, by its number and before anything else is read of it. */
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

  /** As {@link Codec#decode}, for an object with a {@code version}. */
  public static <T> T decode(Object what, byte[] json, int known, Class<T> type) {
    require(what, Codec.decode(json, Versioned.class).version(), known);
    return Codec.decode(json, type);
  }
}
