package io.weft.journal.storage;

import io.weft.api.Refusal;
import io.weft.protocol.AesGcm;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.DataCipher;
import io.weft.protocol.Keyring;
import io.weft.protocol.document.IoErrors;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The journal's file, which is a {@link JournalHeader} and a sequence of encrypted frames.
 *
 * <p>A frame is its payload's length, the payload's CRC-32C, the CRC-32C of those eight bytes, and
 * the payload under {@link AesGcm}. The checksums cover the encrypted bytes, so damage is found
 * without the key. Each frame is on disk before the next is written, so a crash can tear only the
 * last frame. A bad frame anywhere else is damage. A file that is published or closed ends in an
 * empty frame, so that damage to its last real frame is not mistaken for a torn write.
 */
public final class JournalFile implements Closeable {
  public static final String NAME = "journal";

  private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);
  private static final int MAX_SET_ASIDE = 1000;
  private static final int COPY_BYTES = 1 << 20;

  private final Folder folder;
  private final String name;
  private final Folder.Output out;
  private final DataCipher cipher;
  private long length;

  private JournalFile(
      Folder folder, String name, Folder.Output out, DataCipher cipher, long length) {
    this.length = length;
    this.folder = folder;
    this.name = name;
    this.out = out;
    this.cipher = cipher;
  }

  /**
   * Opens or creates the journal, and hands every payload in it to {@code reader}. A journal of
   * version 1 or under the previous key is written anew under the current key. If the journal is
   * refused, no file has been changed.
   */
  public static JournalFile open(Folder folder, Keyring keys, Consumer<InputStream> reader)
      throws IOException {
    ClusterKey key = keys.current();
    if (!folder.has(NAME)) {
      Leftovers.encrypt(folder, keys);
      return draft(folder, "draft", key).publish();
    }
    long intact = read(folder, keys, reader);
    keepTornTail(folder, intact, key);
    Leftovers.encrypt(folder, keys);
    JournalHeader header = JournalHeader.read(folder, NAME);
    if (!header.isUnder(key)) {
      return rewrite(folder, header, keys, intact);
    }
    JournalFile file =
        new JournalFile(folder, NAME, folder.append(NAME, intact), folder.cipher(key), intact);
    file.sync(); // The last process may have died between a write and its sync.
    return file;
  }

  /**
   * Returns the id of the journal's key, unless the journal is of version 1 or lacks its header.
   */
  public static OptionalLong keyIdIn(Folder folder) throws IOException {
    return JournalHeader.readOrNone(folder, NAME).keyId();
  }

  /** Begins a new file, which becomes the journal only when it is published. */
  public static JournalFile draft(Folder folder, String suffix, ClusterKey key) throws IOException {
    String name = NAME + "." + suffix;
    JournalFile draft =
        new JournalFile(folder, name, folder.append(name, 0), folder.cipher(key), 0);
    draft.append(JournalHeader.encode(key.id()));
    return draft;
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
   * which the intact frames end.
   */
  public static long read(Folder folder, Keyring keys, Consumer<InputStream> reader)
      throws IOException {
    String file = folder.describe(NAME);
    JournalHeader header = JournalHeader.read(folder, NAME);
    long intact = header.length();
    try (FrameReader frames = new FrameReader(folder, NAME, header, keys)) {
      while (frames.hasNext()) {
        FrameReader.Frame frame = frames.next();
        if (frame.isIntact()) {
          if (!frame.isSeal()) {
            deliver(file, intact, frames.contentOf(frame), reader);
          }
          intact += frame.length();
        } else if (frames.hasNext()) {
          throw new CorruptJournalException(
              file,
              intact,
              frame.condition() == FrameReader.Condition.BAD_HEADER
                  ? "a frame's header fails its checksum"
                  : "a frame fails its checksum");
        }
      }
    }
    return intact;
  }

  /** Writes one frame. Unless this file is a draft, a sync must follow each write. */
  public void write(byte[] payload) throws IOException {
    byte[] encrypted = cipher.encrypt(payload);
    int checksum = FrameReader.checksum(encrypted, encrypted.length);
    append(ArrayUtils.addAll(FrameReader.header(encrypted.length, checksum), encrypted));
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

  /** Adds the journal's frames between two offsets to this draft, which must have the same key. */
  public void copyFrames(long from, long to) throws IOException {
    try (InputStream in = folder.read(NAME)) {
      in.skipNBytes(from);
      for (long left = to - from; left > 0; left -= COPY_BYTES) {
        append(in.readNBytes((int) Math.min(left, COPY_BYTES)));
      }
    }
  }

  public void sync() throws IOException {
    out.sync();
  }

  /** Atomically makes this draft the journal, and returns the journal. */
  public JournalFile publish() throws IOException {
    seal();
    folder.rename(name, NAME);
    return new JournalFile(folder, NAME, out, cipher, length);
  }

  /** Ends the file with an empty frame, which shows that the frame before it was written whole. */
  public void seal() throws IOException {
    append(FrameReader.header(0, 0));
    sync();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  /** Adds another file's frames before the offset {@code end} to this draft, under its own key. */
  void reencrypt(FrameReader frames, long end) throws IOException {
    while (frames.hasNext()) {
      FrameReader.Frame frame = frames.next();
      if (frame.offset() >= end) {
        return;
      } else if (frame.isSeal()) {
        append(FrameReader.header(0, 0));
      } else {
        writeStream(frames.contentOf(frame), frame.isIntact());
      }
    }
  }

  /**
   * Writes a frame that may be larger than the heap to this draft, and its header last. Damaged
   * bytes get an inverted checksum, so they are kept and still count as damage.
   */
  private void writeStream(InputStream content, boolean intact) throws IOException {
    long start = length;
    append(new byte[FrameReader.HEADER_BYTES]);
    CheckedOutputStream payload = new CheckedOutputStream(asStream(), new CRC32C());
    int payloadLength = Math.toIntExact(cipher.encrypt(content, payload));
    int checksum = (int) payload.getChecksum().getValue();
    out.overwrite(start, FrameReader.header(payloadLength, intact ? checksum : ~checksum));
  }

  private OutputStream asStream() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        append(new byte[] {(byte) value});
      }

      @Override
      public void write(byte[] bytes, int offset, int count) throws IOException {
        append(Arrays.copyOfRange(bytes, offset, offset + count));
      }
    };
  }

  private void append(byte[] bytes) throws IOException {
    out.write(bytes);
    length += bytes.length;
  }

  private static JournalFile rewrite(Folder folder, JournalHeader header, Keyring keys, long intact)
      throws IOException {
    JournalFile draft = draft(folder, "draft", keys.current());
    try (FrameReader frames = new FrameReader(folder, NAME, header, keys)) {
      draft.reencrypt(frames, intact);
    }
    JournalFile file = draft.publish();
    LOG.info(
        "{} has been encrypted under the cluster key with the id {}",
        folder.describe(NAME),
        "%016x".formatted(keys.current().id()));
    return file;
  }

  private static void deliver(
      String file, long offset, InputStream payload, Consumer<InputStream> reader)
      throws CorruptJournalException {
    try {
      reader.accept(payload);
    } catch (IllegalArgumentException e) {
      if (ExceptionUtils.indexOfType(e, AesGcm.NotAuthenticException.class) >= 0) {
        throw new CorruptJournalException(file, offset, "a frame is not under the journal's key");
      }
      // The checksums are right, so this is not damage. A repair would throw good records away.
      throw Refusal.failed(
          "%s has a record at byte %d that this Weft cannot read (%s); use the version that wrote it"
              .formatted(file, offset, IoErrors.describe(e)));
    }
  }

  private static void keepTornTail(Folder folder, long intact, ClusterKey key) throws IOException {
    try (PushbackInputStream tail = new PushbackInputStream(folder.read(NAME))) {
      tail.skipNBytes(intact);
      int first = tail.read();
      if (first >= 0) {
        tail.unread(first);
        try (JournalFile kept = draft(folder, "torn", key)) {
          kept.writeStream(tail, false);
        }
        LOG.warn(
            "{} ended in an unfinished write at byte {}, which was moved to {}",
            folder.describe(NAME),
            intact,
            folder.describe(NAME + ".torn"));
      }
    }
  }
}
