package io.weft.yarn.shared;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Copies a buffer from one of Hadoop's records, without changing its position. */
public final class Bytes {
  private Bytes() {}

  public static byte[] of(@Nullable ByteBuffer buffer) {
    if (buffer == null) {
      return new byte[0];
    }
    ByteBuffer whole = buffer.duplicate().rewind();
    byte[] bytes = new byte[whole.remaining()];
    whole.get(bytes);
    return bytes;
  }
}
