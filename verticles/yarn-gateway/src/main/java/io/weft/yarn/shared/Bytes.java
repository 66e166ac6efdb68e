package io.weft.yarn.shared;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the buffers in Hadoop's records without moving them. */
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
