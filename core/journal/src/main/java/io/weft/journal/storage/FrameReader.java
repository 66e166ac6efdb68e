package io.weft.journal.storage;

import io.weft.protocol.DataCipher;
import io.weft.protocol.Keyring;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Walks over the frames of a file, and over any damage between them. A frame may be larger than the
 * heap, so one stream checks each frame, and a second stream follows to yield its content.
 */
final class FrameReader implements Closeable {
  static final int HEADER_BYTES = 12;

  enum Condition {
    INTACT,
    BAD_HEADER,
    BAD_PAYLOAD,
    /** Damaged bytes of an earlier file, encrypted into a frame whose checksum is inverted. */
    KEPT_DAMAGE
  }

  /** A frame with its header, or the bytes from a bad header up to the next good one. */
  record Frame(long offset, long length, Condition condition) {
    boolean isIntact() {
      return condition == Condition.INTACT;
    }

    boolean isSeal() {
      return isIntact() && length == HEADER_BYTES;
    }
  }

  private final @Nullable DataCipher cipher;
  private final InputStream checker;
  private final InputStream follower;

  /** The bytes at {@link #offset}, which the checker has passed. Empty at the end of the file. */
  private byte[] header;

  private long offset;
  private FramePayload yielded;
  private long yieldedEnd;

  /** Refuses a file whose key is not among {@code keys}. */
  FrameReader(Folder folder, String name, JournalHeader start, Keyring keys) throws IOException {
    cipher =
        start.keyId().isEmpty()
            ? null
            : folder.cipher(keys.require(folder.describe(name), start.keyId().getAsLong()));
    checker = folder.read(name);
    follower = folder.read(name);
    yielded = new FramePayload(follower, 0);
    offset = start.length();
    checker.skipNBytes(offset);
    header = checker.readNBytes(HEADER_BYTES);
  }

  static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  static byte[] header(int payloadLength, int payloadChecksum) {
    ByteBuffer fields =
        ByteBuffer.allocate(HEADER_BYTES).putInt(payloadLength).putInt(payloadChecksum);
    return fields.putInt(checksum(fields.array(), fields.position())).array();
  }

  boolean hasNext() {
    return header.length > 0;
  }

  Frame next() throws IOException {
    Frame frame = isHeader(header) ? checkFrame() : skipToNextHeader();
    offset += frame.length();
    return frame;
  }

  /**
   * Returns the plain text of the frame that {@link #next} has just returned. Of a damaged frame,
   * it returns the bytes as they are.
   */
  InputStream contentOf(Frame frame) throws IOException {
    boolean whole = frame.isIntact() || frame.condition() == Condition.KEPT_DAMAGE;
    long start = frame.offset() + (whole ? HEADER_BYTES : 0);
    yielded.skipRest();
    follower.skipNBytes(start - yieldedEnd);
    yieldedEnd = frame.offset() + frame.length();
    yielded = new FramePayload(follower, yieldedEnd - start);
    return whole && cipher != null ? cipher.decrypt(yielded) : yielded;
  }

  @Override
  public void close() throws IOException {
    try (follower) {
      checker.close();
    }
  }

  private Frame checkFrame() throws IOException {
    ByteBuffer fields = ByteBuffer.wrap(header);
    int length = fields.getInt();
    int expected = fields.getInt();
    CheckedInputStream checked =
        new CheckedInputStream(new FramePayload(checker, length), new CRC32C());
    long present = checked.transferTo(OutputStream.nullOutputStream());
    int found = (int) checked.getChecksum().getValue();
    header = checker.readNBytes(HEADER_BYTES);

    Condition condition = Condition.BAD_PAYLOAD;
    if (present == length && found == expected) {
      condition = Condition.INTACT;
    } else if (present == length && found == ~expected && cipher != null) {
      condition = Condition.KEPT_DAMAGE;
    }
    return new Frame(offset, HEADER_BYTES + present, condition);
  }

  private Frame skipToNextHeader() throws IOException {
    long skipped = 0;
    for (int next = checker.read(); next >= 0; next = checker.read()) {
      System.arraycopy(header, 1, header, 0, HEADER_BYTES - 1);
      header[HEADER_BYTES - 1] = (byte) next;
      skipped++;
      if (isHeader(header)) {
        return new Frame(offset, skipped, Condition.BAD_HEADER);
      }
    }
    skipped += header.length;
    header = new byte[0];
    return new Frame(offset, skipped, Condition.BAD_HEADER);
  }

  private static boolean isHeader(byte[] bytes) {
    return bytes.length == HEADER_BYTES
        && bytes[0] >= 0
        && checksum(bytes, 8) == ByteBuffer.wrap(bytes).getInt(8);
  }
}
