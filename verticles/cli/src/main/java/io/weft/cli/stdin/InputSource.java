package io.weft.cli.stdin;

import io.weft.protocol.Blob;
import java.io.IOException;
import java.time.Duration;

/** An input that is read by offset, so that a write can be repeated and a retry can start again. */
interface InputSource {
  /** Some bytes, and whether the input ends after them. */
  record Piece(Blob bytes, boolean isLast) {
    static final Piece NONE = new Piece(new Blob(new byte[0]), false);

    boolean isEmpty() {
      return bytes.length() == 0 && !isLast;
    }
  }

  /**
   * Returns what there is at an offset, and waits up to {@code patience} if there is nothing yet.
   *
   * @throws IOException if the input cannot be given from that offset
   */
  Piece read(long offset, int maxBytes, Duration patience) throws IOException, InterruptedException;

  /** Ends any wait in {@link #read}. */
  void stop() throws IOException;

  /** Leaves all but the first {@code consumed} bytes to the next program, if that is possible. */
  void giveBack(long consumed) throws IOException;
}
