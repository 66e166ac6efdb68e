package io.weft.protocol.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.api.ContainerId;
import io.weft.protocol.Versions;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads and writes log bundles. A bundle is one file with many logs of an app, any part of which
 * can be read without reading the rest. These calls block.
 *
 * <p>The file begins with {@code WEFTLOGS}, a 32-bit version and a 32-bit count of logs. A sorted
 * table follows, with a row of six 64-bit numbers for each log: the container's epoch and number,
 * the stream, the offset of the first byte that was kept, and the position and length of the log's
 * bytes in this file.
 */
public final class LogBundle {
  private static final byte[] MAGIC = "WEFTLOGS".getBytes(UTF_8);
  private static final int VERSION = 1;
  private static final int HEAD_BYTES = 16;
  private static final int ROW_BYTES = 48;
  private static final Comparator<Log> ORDER =
      Comparator.comparing(Log::container).thenComparing(Log::stream);

  /**
   * Where a log is stored: its bytes from offset {@code start} on lie in {@code file} at {@code
   * position}.
   */
  public record Log(
      ContainerId container, LogStream stream, long start, Path file, long position, long length) {
    public LogChunk read(long offset, int maxBytes) throws IOException {
      long from = Math.max(offset, start);
      long skipped = Math.min(from - start, length);
      try (FileChannel in = FileChannel.open(file, NOFOLLOW_LINKS)) {
        return new LogChunk(
            from,
            start + length,
            readFully(in, position + skipped, (int) Math.min(maxBytes, length - skipped)).array());
      }
    }
  }

  private LogBundle() {}

  /** Writes a bundle. If the list has the same log twice, the first copy is used. */
  public static void write(Path bundle, List<Log> logs) throws IOException {
    Set<Log> sorted = new TreeSet<>(ORDER);
    sorted.addAll(logs);
    ByteBuffer head =
        ByteBuffer.allocate(HEAD_BYTES + ROW_BYTES * sorted.size())
            .put(MAGIC)
            .putInt(VERSION)
            .putInt(sorted.size());
    long position = head.capacity();
    for (Log log : sorted) {
      head.putLong(log.container().epoch())
          .putLong(log.container().number())
          .putLong(log.stream() == LogStream.STDOUT ? 1 : 2);
      head.putLong(log.start()).putLong(position).putLong(log.length());
      position += log.length();
    }
    Files.write(bundle, head.array());
    try (FileChannel out = FileChannel.open(bundle, StandardOpenOption.WRITE)) {
      out.position(head.capacity());
      for (Log log : sorted) {
        copy(log, out);
      }
    }
  }

  public static List<Log> list(Path bundle) throws IOException {
    try (FileChannel in = FileChannel.open(bundle)) {
      List<Log> logs = new ArrayList<>();
      for (int index = 0, count = count(bundle, in); index < count; index++) {
        logs.add(row(bundle, in, index));
      }
      return logs;
    }
  }

  public static Optional<Log> find(Path bundle, ContainerId container, LogStream stream)
      throws IOException {
    Log wanted = new Log(container, stream, 0, bundle, 0, 0);
    try (FileChannel in = FileChannel.open(bundle)) {
      for (int low = 0, high = count(bundle, in) - 1; low <= high; ) {
        int middle = (low + high) >>> 1;
        Log log = row(bundle, in, middle);
        int order = ORDER.compare(log, wanted);
        if (order == 0) {
          return Optional.of(log);
        }
        low = order < 0 ? middle + 1 : low;
        high = order > 0 ? middle - 1 : high;
      }
      return Optional.empty();
    }
  }

  private static int count(Path bundle, FileChannel in) throws IOException {
    ByteBuffer head = readFully(in, 0, HEAD_BYTES);
    int count = head.getInt(12);
    if (!head.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))
        || count < 0
        || count > in.size() / ROW_BYTES) {
      throw new IOException(bundle + " is no bundle of logs");
    }
    if (head.getInt(8) != VERSION) {
      throw new IOException(Versions.mismatch(bundle, head.getInt(8), VERSION));
    }
    return count;
  }

  private static Log row(Path bundle, FileChannel in, int index) throws IOException {
    ByteBuffer row = readFully(in, HEAD_BYTES + (long) ROW_BYTES * index, ROW_BYTES);
    Log log =
        new Log(
            new ContainerId(row.getLong(), row.getLong()),
            row.getLong() == 1 ? LogStream.STDOUT : LogStream.STDERR,
            row.getLong(),
            bundle,
            row.getLong(),
            row.getLong());
    if (log.start() < 0
        || log.position() < 0
        || log.length() < 0
        || log.length() > in.size() - log.position()) {
      throw new IOException(bundle + " is damaged in its row " + index);
    }
    return log;
  }

  private static void copy(Log log, FileChannel out) throws IOException {
    try (FileChannel in = FileChannel.open(log.file(), NOFOLLOW_LINKS)) {
      for (long done = 0; done < log.length(); ) {
        long copied = in.transferTo(log.position() + done, log.length() - done, out);
        if (copied == 0) {
          throw new EOFException(log.file() + " ends early");
        }
        done += copied;
      }
    }
  }

  private static ByteBuffer readFully(FileChannel in, long position, int length)
      throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length);
    while (bytes.hasRemaining()) {
      if (in.read(bytes, position + bytes.position()) < 0) {
        throw new EOFException("a file of logs ends early");
      }
    }
    return bytes.flip();
  }
}
