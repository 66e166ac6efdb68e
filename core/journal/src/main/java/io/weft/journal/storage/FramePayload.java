package io.weft.journal.storage;

import java.io.IOException;
import java.io.InputStream;

/** The payload of one frame, as a stream of its own. Closing it leaves the journal open. */
final class FramePayload extends InputStream {
  private final InputStream journal;
  private long remaining;

  FramePayload(InputStream journal, long length) {
    this.journal = journal;
    this.remaining = length;
  }

  @Override
  public int read() throws IOException {
    int next = remaining == 0 ? -1 : journal.read();
    remaining -= next < 0 ? 0 : 1;
    return next;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count =
        remaining == 0 && length > 0
            ? -1
            : journal.read(into, offset, (int) Math.min(length, remaining));
    remaining -= Math.max(0, count);
    return count;
  }

  void skipRest() throws IOException {
    journal.skipNBytes(remaining);
    remaining = 0;
  }
}
