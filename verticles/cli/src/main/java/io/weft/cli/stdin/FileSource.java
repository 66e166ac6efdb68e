package io.weft.cli.stdin;

import io.weft.protocol.Blob;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Arrays;

/** A regular file, from the position at which the command got it. */
final class FileSource implements InputSource {
  private final FileChannel file;
  private final long start;

  FileSource(FileChannel file) throws IOException {
    this.file = file;
    this.start = file.position();
  }

  @Override
  public Piece read(long offset, int maxBytes, Duration patience) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(maxBytes);
    boolean ended = false;
    while (bytes.hasRemaining() && !ended) {
      ended = file.read(bytes, start + offset + bytes.position()) < 0;
    }
    return new Piece(new Blob(Arrays.copyOf(bytes.array(), bytes.position())), ended);
  }

  @Override
  public void stop() {
    // Reading a file never waits.
  }

  @Override
  public void giveBack(long consumed) throws IOException {
    // Other programs may share the position, and one that has moved it must not be set back.
    if (consumed > 0 && file.position() == start) {
      file.position(start + consumed);
    }
  }
}
