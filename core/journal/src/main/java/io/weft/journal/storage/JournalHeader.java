package io.weft.journal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Versions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalLong;

/**
 * The start of a journal's file: {@code WEFTJRNL} and a 32-bit version. Since version 2, the id of
 * the key and a CRC-32C of the header follow, so that a damaged id is not taken for another key's.
 *
 * @param length the offset of the first frame
 * @param keyId empty if the frames are not encrypted, as in version 1
 */
record JournalHeader(int length, OptionalLong keyId) {
  /** Stands for a header that is missing or damaged. */
  static final JournalHeader NONE = new JournalHeader(0, OptionalLong.empty());

  private static final byte[] MAGIC = "WEFTJRNL".getBytes(UTF_8);
  private static final int VERSION = 2;
  private static final int VERSION_1_BYTES = 12;
  private static final int BYTES = 24;

  static byte[] encode(long keyId) {
    ByteBuffer header = ByteBuffer.allocate(BYTES).put(MAGIC).putInt(VERSION).putLong(keyId);
    return header.putInt(FrameReader.checksum(header.array(), header.position())).array();
  }

  static JournalHeader read(Folder folder, String name) throws IOException {
    byte[] bytes;
    try (InputStream in = folder.read(name)) {
      bytes = in.readNBytes(BYTES);
    }
    String file = folder.describe(name);
    if (bytes.length < VERSION_1_BYTES
        || !Arrays.equals(MAGIC, Arrays.copyOf(bytes, MAGIC.length))) {
      throw new CorruptJournalException(file, 0, "it does not begin like a journal");
    }
    ByteBuffer fields = ByteBuffer.wrap(Arrays.copyOf(bytes, BYTES));
    int version = fields.getInt(MAGIC.length);
    if (version == 1) {
      return new JournalHeader(VERSION_1_BYTES, OptionalLong.empty());
    }
    if (version != VERSION) {
      throw Refusal.failed(Versions.mismatch(file, version, VERSION));
    }
    long keyId = fields.getLong(VERSION_1_BYTES);
    if (!Arrays.equals(bytes, encode(keyId))) {
      throw new CorruptJournalException(file, 0, "its header fails its checksum");
    }
    return new JournalHeader(BYTES, OptionalLong.of(keyId));
  }

  static JournalHeader readOrNone(Folder folder, String name) throws IOException {
    try {
      return read(folder, name);
    } catch (CorruptJournalException damaged) {
      return NONE;
    }
  }

  boolean isUnder(ClusterKey key) {
    return keyId.equals(OptionalLong.of(key.id()));
  }
}
