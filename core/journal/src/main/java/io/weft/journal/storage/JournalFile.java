package io.weft.journal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import io.weft.protocol.Versions;
import io.weft.protocol.document.IoErrors;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The journal's file, which is a sequence of checksummed frames.
 *
 * <p>The file begins with {@code WEFTJRNL} and a 32-bit version. A frame is its payload's length,
 * the payload's CRC-32C, the CRC-32C of those eight bytes, and the payload. Each frame is on disk
 * before the next is written, so a crash can tear only the last frame. A bad frame anywhere else is
 * damage. A file that is published or closed ends in an empty frame, so that damage to its last
 * real frame is not mistaken for a torn write.
 */
public final class JournalFile implements Closeable {
  public static final String NAME = "journal";

  private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);
  private static final byte[] MAGIC = "WEFTJRNL".getBytes(UTF_8);
  private static final int VERSION = 2;
  private static final int FILE_HEADER_BYTES = 12;
  private static final int FRAME_HEADER_BYTES = 12;
  private static final int MAX_SET_ASIDE = 1000;
  private static final int COPY_BYTES = 1 << 20;

  private final Folder folder;
  private final String name;
  private final Folder.Output out;
  private long length;

  private JournalFile(Folder folder, String name, Folder.Output out, long length) {
    this.length = length;
    this.folder = folder;
    this.name = name;
    this.out = out;
  }

  /** Opens or creates the journal, and hands every payload in it to {@code reader}. */
  public static JournalFile open(Folder folder, Consumer<InputStream> reader) throws IOException {
    if (!folder.has(NAME)) {
      return draft(folder, "draft").publish();
    }
    long intact = read(folder, reader);
    keepTornTail(folder, intact);
    if (versionOf(folder) < VERSION) {
      return migrate(folder, intact);
    }
    JournalFile file = new JournalFile(folder, NAME, folder.append(NAME, intact), intact);
    file.sync(); // The last process may have died between a write and its sync.
    return file;
  }

  /** Begins a new file, which becomes the journal only when it is published. */
  public static JournalFile draft(Folder folder, String suffix) throws IOException {
    String name = NAME + "." + suffix;
    Folder.Output out = folder.append(name, 0);
    out.write(ByteBuffer.allocate(FILE_HEADER_BYTES).put(MAGIC).putInt(VERSION).array());
    return new JournalFile(folder, name, out, FILE_HEADER_BYTES);
  }

  /** Renames the journal to an unused name, and returns that name as messages should show it. */
  public static String setAside(Folder folder) throws IOException {
    int number = 1;
    while (number < MAX_SET_ASIDE && folder.has(NAME + ".old-" + number)) {
      number++;
    }
    folder.rename(NAME, NAME + ".old-" + number);
    return folder.describe(NAME + ".old-" + number);
  }

  /**
   * Hands every payload to {@code reader} without changing the file, and returns the offset at
   * which the intact frames end. A frame of version 1 may be larger than the heap, so one stream
   * checks each frame, and a second stream follows for the reader.
   */
  public static long read(Folder folder, Consumer<InputStream> reader) throws IOException {
    try (InputStream in = folder.read(NAME);
        InputStream payloads = folder.read(NAME)) {
      readVersion(folder.describe(NAME), in);
      payloads.skipNBytes(FILE_HEADER_BYTES);
      return readFrames(folder.describe(NAME), in, payloads, reader);
    }
  }

  /** Writes one frame. Unless this file is a draft, a sync must follow each write. */
  public void write(byte[] payload) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(FRAME_HEADER_BYTES + payload.length);
    frame.putInt(payload.length).putInt(checksum(payload, payload.length));
    out.write(frame.putInt(checksum(frame.array(), 8)).put(payload).array());
    length += frame.capacity();
  }

  /** Writes records to this draft, each in a frame of its own, and returns the draft. */
  public JournalFile writeEach(List<? extends JournalRecord> records) throws IOException {
    for (JournalRecord record : records) {
      write(Codec.encode(new JournalRecord[] {record}));
    }
    return this;
  }

  public long length() {
    return length;
  }

  /** Adds the journal's frames between two offsets to this draft. */
  public void copyFrames(long from, long to) throws IOException {
    try (InputStream in = folder.read(NAME)) {
      in.skipNBytes(from);
      for (long left = to - from; left > 0; left -= COPY_BYTES) {
        out.write(in.readNBytes((int) Math.min(left, COPY_BYTES)));
      }
    }
    length += to - from;
  }

  public void sync() throws IOException {
    out.sync();
  }

  /** Atomically makes this draft the journal, and returns the journal. */
  public JournalFile publish() throws IOException {
    seal();
    folder.rename(name, NAME);
    return new JournalFile(folder, NAME, out, length);
  }

  /** Ends the file with an empty frame, which shows that the frame before it was written whole. */
  public void seal() throws IOException {
    write(new byte[0]);
    sync();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  /**
   * Copies the frames into a file of the current version. An earlier release then refuses the file
   * by its version, instead of skipping the fields that it does not know.
   */
  private static JournalFile migrate(Folder folder, long intact) throws IOException {
    JournalFile draft = draft(folder, "draft");
    draft.copyFrames(FILE_HEADER_BYTES, intact);
    return draft.publish();
  }

  private static int versionOf(Folder folder) throws IOException {
    try (InputStream in = folder.read(NAME)) {
      return readVersion(folder.describe(NAME), in);
    }
  }

  private static int readVersion(String file, InputStream in) throws IOException {
    byte[] header = in.readNBytes(FILE_HEADER_BYTES);
    if (header.length < FILE_HEADER_BYTES
        || !Arrays.equals(MAGIC, Arrays.copyOf(header, MAGIC.length))) {
      throw new CorruptJournalException(file, 0, "it does not begin like a journal");
    }
    int version = ByteBuffer.wrap(header).getInt(MAGIC.length);
    if (version < 1 || version > VERSION) {
      throw Refusal.failed(Versions.mismatch(file, version, VERSION));
    }
    return version;
  }

  private static long readFrames(
      String file, InputStream in, InputStream payloads, Consumer<InputStream> reader)
      throws IOException {
    long offset = FILE_HEADER_BYTES;
    while (true) {
      byte[] header = in.readNBytes(FRAME_HEADER_BYTES);
      if (!isFrameHeader(header)) {
        if (anotherHeaderFollows(header, in)) {
          throw new CorruptJournalException(file, offset, "a frame's header fails its checksum");
        }
        return offset;
      }
      ByteBuffer fields = ByteBuffer.wrap(header);
      int length = fields.getInt();
      CheckedInputStream checked =
          new CheckedInputStream(new FramePayload(in, length), new CRC32C());
      if (checked.transferTo(OutputStream.nullOutputStream()) < length
          || (int) checked.getChecksum().getValue() != fields.getInt()) {
        if (in.read() >= 0) {
          throw new CorruptJournalException(file, offset, "a frame fails its checksum");
        }
        return offset;
      }
      payloads.skipNBytes(FRAME_HEADER_BYTES);
      FramePayload payload = new FramePayload(payloads, length);
      try {
        if (length > 0) {
          reader.accept(payload);
        }
      } catch (IllegalArgumentException e) {
        // The checksums are right, so this is not damage. A repair would throw good records away.
        throw Refusal.failed(
            "%s has a record at byte %d that this Weft cannot read (%s); use the version that wrote it"
                .formatted(file, offset, IoErrors.describe(e)));
      }
      payload.skipRest();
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

  private static void keepTornTail(Folder folder, long intact) throws IOException {
    byte[] tail;
    try (InputStream in = folder.read(NAME)) {
      in.skipNBytes(intact);
      tail = in.readAllBytes();
    }
    if (tail.length > 0) {
      try (Folder.Output kept = folder.append(NAME + ".torn", 0)) {
        kept.write(tail);
      }
      LOG.warn(
          "{} ended in an unfinished write of {} bytes, which was moved to {}",
          folder.describe(NAME),
          tail.length,
          folder.describe(NAME + ".torn"));
    }
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
