package io.weft.protocol.logs;

import java.util.Arrays;

/**
 * A piece of a log.
 *
 * @param offset where the piece begins, which is beyond the requested offset if rotation has
 *     removed that part
 * @param logLength how many bytes have been written to the whole log so far
 */
@SuppressWarnings("ArrayRecordComponent") // A chunk is never compared.
public record LogChunk(long offset, long logLength, byte[] bytes) {
  public static final int MAX_BYTES = 1 << 20;

  public long end() {
    return offset + bytes.length;
  }

  /** This piece as it was when the log had an earlier length. */
  public LogChunk asOf(long length) {
    int kept = (int) Math.max(0, Math.min(bytes.length, length - offset));
    return new LogChunk(offset, length, Arrays.copyOf(bytes, kept));
  }
}
