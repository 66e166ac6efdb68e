package io.weft.protocol;

/**
 * A piece of a log.
 *
 * @param offset where it begins, which is later than was asked if rotation has removed that part
 * @param logLength how many bytes the log has had so far
 */
@SuppressWarnings("ArrayRecordComponent") // It is only passed on, and never compared.
public record LogChunk(long offset, long logLength, byte[] bytes) {
  public static final int MAX_BYTES = 1 << 20;

  public long end() {
    return offset + bytes.length;
  }
}
