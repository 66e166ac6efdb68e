package io.weft.rm.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.cluster.Disk;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file of checksummed frames.
 *
 * <p>It begins with {@code WEFTJRNL} and a 32-bit version. A frame is its payload's length, the
 * payload's CRC-32C, the CRC-32C of those eight bytes, and the payload. Each frame is on disk
 * before the next is written, so a crash can tear only the last. A bad frame anywhere else is
 * damage.
 */
final class JournalFile implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);
  private static final byte[] MAGIC = "WEFTJRNL".getBytes(UTF_8);
  private static final int VERSION = 1;
  private static final int FILE_HEADER_BYTES = 12;
  private static final int FRAME_HEADER_BYTES = 12;

  private final Path path;
  private FileChannel channel;

  private JournalFile(Path path) throws IOException {
    this.path = path;
    this.channel = FileChannel.open(path, StandardOpenOption.APPEND);
  }

  /** Opens or creates the file, and hands every payload in it to {@code reader}. */
  static JournalFile open(Path path, Consumer<byte[]> reader) throws IOException {
    if (Files.notExists(path)) {
      writeWhole(path, Collections.emptyIterator());
    }
    long size = Files.size(path);
    long intact;
    try (InputStream in = new BufferedInputStream(Files.newInputStream(path), 1 << 16)) {
      checkHeader(path, in.readNBytes(FILE_HEADER_BYTES));
      intact = readFrames(path, in, reader);
    }
    if (intact < size) {
      dropTornTail(path, intact, size);
    }
    return new JournalFile(path);
  }

  void append(byte[] payload) throws IOException {
    write(channel, frame(payload));
    channel.force(false);
  }

  /** Replaces the whole content, atomically. */
  void replace(Iterator<byte[]> payloads) throws IOException {
    writeWhole(path, payloads);
    channel.close();
    channel = FileChannel.open(path, StandardOpenOption.APPEND);
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private static void writeWhole(Path path, Iterator<byte[]> payloads) throws IOException {
    Path draft = path.resolveSibling(path.getFileName() + ".draft");
    try (FileChannel out =
        FileChannel.open(
            draft,
            StandardOpenOption.CREATE,
            StandardOpenOption.TRUNCATE_EXISTING,
            StandardOpenOption.WRITE)) {
      write(out, ByteBuffer.allocate(FILE_HEADER_BYTES).put(MAGIC).putInt(VERSION).flip());
      while (payloads.hasNext()) {
        write(out, frame(payloads.next()));
      }
      // With an empty frame last, damage to the real ones is never taken for a torn write.
      write(out, frame(new byte[0]));
    }
    Disk.commit(draft, path);
  }

  private static void checkHeader(Path path, byte[] header) {
    if (header.length < FILE_HEADER_BYTES
        || !Arrays.equals(MAGIC, Arrays.copyOf(header, MAGIC.length))) {
      throw damaged(path, 0, "it does not begin like a journal");
    }
    int version = ByteBuffer.wrap(header).getInt(MAGIC.length);
    if (version != VERSION) {
      throw Refusal.failed(
          path
              + " has format version "
              + version
              + ", and this Weft reads "
              + VERSION
              + "; upgrade Weft");
    }
  }

  /** Returns the offset at which the intact frames end. */
  private static long readFrames(Path path, InputStream in, Consumer<byte[]> reader)
      throws IOException {
    long offset = FILE_HEADER_BYTES;
    while (true) {
      byte[] header = in.readNBytes(FRAME_HEADER_BYTES);
      if (!isFrameHeader(header)) {
        if (anotherHeaderFollows(header, in)) {
          throw damaged(path, offset, "a frame's header fails its checksum");
        }
        return offset;
      }
      ByteBuffer fields = ByteBuffer.wrap(header);
      int length = fields.getInt();
      byte[] payload = in.readNBytes(length);
      if (payload.length < length || checksum(payload, length) != fields.getInt()) {
        if (in.read() >= 0) {
          throw damaged(path, offset, "a frame fails its checksum");
        }
        return offset;
      }
      try {
        if (length > 0) {
          reader.accept(payload);
        }
      } catch (IllegalArgumentException e) {
        throw damaged(path, offset, IoErrors.describe(e));
      }
      offset += FRAME_HEADER_BYTES + length;
    }
  }

  private static boolean isFrameHeader(byte[] bytes) {
    return bytes.length == FRAME_HEADER_BYTES
        && bytes[0] >= 0
        && checksum(bytes, 8) == ByteBuffer.wrap(bytes).getInt(8);
  }

  private static boolean anotherHeaderFollows(byte[] window, InputStream in) throws IOException {
    for (int next = in.read(); next >= 0; next = in.read()) {
      System.arraycopy(window, 1, window, 0, FRAME_HEADER_BYTES - 1);
      window[FRAME_HEADER_BYTES - 1] = (byte) next;
      if (isFrameHeader(window)) {
        return true;
      }
    }
    return false;
  }

  private static void dropTornTail(Path path, long intact, long size) throws IOException {
    Path kept = path.resolveSibling(path.getFileName() + ".torn");
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
      Files.copy(
          Channels.newInputStream(file.position(intact)),
          kept,
          StandardCopyOption.REPLACE_EXISTING);
      file.truncate(intact).force(true);
    }
    LOG.warn(
        "{} ended in an unfinished write of {} bytes, which was moved to {}",
        path,
        size - intact,
        kept);
  }

  private static Refusal damaged(Path path, long offset, String cause) {
    return Refusal.failed(
        path + " is damaged at byte " + offset + ": " + cause + "; restore it from a backup");
  }

  private static ByteBuffer frame(byte[] payload) {
    ByteBuffer frame = ByteBuffer.allocate(FRAME_HEADER_BYTES + payload.length);
    frame.putInt(payload.length).putInt(checksum(payload, payload.length));
    return frame.putInt(checksum(frame.array(), 8)).put(payload).flip();
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  private static void write(FileChannel out, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      out.write(bytes);
    }
  }
}
