package io.weft.cli.client;

import io.weft.protocol.document.IoErrors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Turns the pieces of one log into whole lines, however long they are. The start of a long line
 * waits in a temporary file, so that it neither fills the heap nor holds up other tasks' lines.
 */
final class LineAssembler {
  private static final int MAX_BYTES_IN_MEMORY = 16 << 10;
  private static final int COPY_BYTES = 1 << 20;

  private final byte[] label;
  private final Consumer<byte[]> out;

  /** The unfinished line is the content of {@link #spool}, followed by these bytes. */
  private byte[] tail = new byte[0];

  private @Nullable FileChannel spool;

  /** Each line goes to {@code out}, prefixed with the {@code label}. */
  LineAssembler(byte[] label, Consumer<byte[]> out) {
    this.label = label.clone();
    this.out = out;
  }

  void add(byte[] bytes) {
    try {
      split(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(
          new IOException(
              "cannot keep a long line in a temporary file: " + IoErrors.describe(e), e));
    }
  }

  private void split(byte[] bytes) throws IOException {
    ByteArrayOutputStream lines = new ByteArrayOutputStream();
    int start = 0;
    for (int at = 0; at < bytes.length; at++) {
      if (bytes[at] == '\n') {
        if (start == 0) {
          beginLine(lines);
        } else {
          lines.writeBytes(label);
        }
        lines.write(bytes, start, at + 1 - start);
        start = at + 1;
      }
    }
    out.accept(lines.toByteArray());
    keep(Arrays.copyOfRange(bytes, start, bytes.length));
  }

  /** Ends an unfinished line, so that another task's output does not continue it. */
  void endLine() {
    if (spool != null || tail.length > 0) {
      add(new byte[] {'\n'});
    }
  }

  private void beginLine(ByteArrayOutputStream lines) throws IOException {
    if (spool == null) {
      lines.writeBytes(label);
    } else {
      out.accept(label);
      try (InputStream kept = Channels.newInputStream(spool.position(0))) {
        for (byte[] some = kept.readNBytes(COPY_BYTES);
            some.length > 0;
            some = kept.readNBytes(COPY_BYTES)) {
          out.accept(some);
        }
      }
      spool = null;
    }
    lines.writeBytes(tail);
    tail = new byte[0];
  }

  private void keep(byte[] bytes) throws IOException {
    tail = ArrayUtils.addAll(tail, bytes);
    if (tail.length > MAX_BYTES_IN_MEMORY) {
      if (spool == null) {
        spool =
            FileChannel.open(
                Files.createTempFile("weft-line", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
      }
      Channels.newOutputStream(spool).write(tail);
      tail = new byte[0];
    }
  }
}
