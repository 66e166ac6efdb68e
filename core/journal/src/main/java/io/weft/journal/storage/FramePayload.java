package io.weft.journal.storage;

import java.io.IOException;
import java.io.InputStream;

/** The payload of one frame, as a stream of its own. Closing it leaves the journal open. */
final class FramePayload extends InputStream {
  private final InputStream journal;
  private int left;

  FramePayload(InputStream journal, int length) {
    this.journal = journal;
    this.left = length;
  }

  @Override
  public int read() throws IOException {
    int next = left == 0 ? -1 : journal.read();
    left -= next < 0 ? 0 : 1;
    return next;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    int count = left == 0 && length > 0 ? -1 : journal.read(into, offset, Math.min(length, left));
    left -= Math.max(0, count);
    return count;
  }

  void skipRest() throws IOException {
    journal.skipNBytes(left);
    left = 0;
  }
}
