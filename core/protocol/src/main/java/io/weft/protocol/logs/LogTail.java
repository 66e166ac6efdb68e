package io.weft.protocol.logs;

/**
 * Finds where a log's last lines begin, by reading backwards from its end. The caller reads the
 * blocks that this class asks for. As with {@code tail -n}, a last line without a newline counts.
 */
public final class LogTail {
  /** Most tails fit the first block. Each further block is twice as large. */
  private static final int FIRST_BLOCK_BYTES = 8 << 10;

  private final long logLength;
  private final int maxBlockBytes;
  private long linesLeft;
  private int blockBytes = FIRST_BLOCK_BYTES;

  /** The search has seen all bytes from this offset on. */
  private long start;

  /** No block is larger than {@code limit}, unless that is less than the first block. */
  public LogTail(long logLength, long lines, long limit) {
    this.maxBlockBytes = (int) Math.max(FIRST_BLOCK_BYTES, Math.min(limit, LogChunk.MAX_BYTES));
    this.logLength = logLength;
    this.linesLeft = lines;
    this.start = logLength;
  }

  public boolean isFound() {
    return linesLeft == 0 || start == 0;
  }

  /** Where the lines begin, once found. It is 0 if they reach into what was rotated away. */
  public long start() {
    return start;
  }

  /** The log's length when the search began, which is where the lines end. */
  public long end() {
    return logLength;
  }

  public long nextOffset() {
    return start - nextBytes();
  }

  public int nextBytes() {
    return (int) Math.min(start, blockBytes);
  }

  /** Takes the answer to a read of {@link #nextBytes} at {@link #nextOffset}. */
  public void accept(LogChunk block) {
    // The log's last byte begins no further line, even if it is a newline.
    long end = Math.min(Math.min(start, block.end()), logLength - 1);
    for (long at = end - 1; at >= block.offset(); at--) {
      if (block.bytes()[(int) (at - block.offset())] == '\n' && --linesLeft == 0) {
        start = at + 1;
        return;
      }
    }
    start = block.offset() > nextOffset() ? 0 : nextOffset();
    blockBytes = Math.min(2 * blockBytes, maxBlockBytes);
  }
}
