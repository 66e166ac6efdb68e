package io.weft.nm.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Builds a layer's tar, with its entries in the order given. */
public final class Layer {
  private final Map<TarArchiveEntry, byte[]> entries = new LinkedHashMap<>();

  public Layer file(String name, String content) {
    return file(name, content.getBytes(UTF_8), 0644);
  }

  public Layer file(String name, byte[] content, int mode) {
    add(name, TarConstants.LF_NORMAL, mode, content);
    return this;
  }

  public Layer folder(String name, int mode) {
    add(name + "/", TarConstants.LF_DIR, mode, new byte[0]);
    return this;
  }

  Layer symlink(String name, Object target) {
    add(name, TarConstants.LF_SYMLINK, 0777, new byte[0]).setLinkName(target.toString());
    return this;
  }

  Layer hardLink(String name, Object target) {
    add(name, TarConstants.LF_LINK, 0644, new byte[0]).setLinkName(target.toString());
    return this;
  }

  /** The device that is /dev/null on Linux. */
  Layer device(String name) {
    TarArchiveEntry entry = add(name, TarConstants.LF_CHR, 0666, new byte[0]);
    entry.setDevMajor(1);
    entry.setDevMinor(3);
    return this;
  }

  byte[] tar() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (Map.Entry<TarArchiveEntry, byte[]> entry : entries.entrySet()) {
        tar.putArchiveEntry(entry.getKey());
        tar.write(entry.getValue());
        tar.closeArchiveEntry();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  public byte[] gzip() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream gzip = new GZIPOutputStream(bytes)) {
      gzip.write(tar());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  /** A zstd frame of one uncompressed block, which holds up to 128 KiB. */
  byte[] zstd() {
    byte[] tar = tar();
    int lastBlock = tar.length << 3 | 1;
    return ByteBuffer.allocate(9 + tar.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(0xFD2FB528)
        .putShort((short) 0x3800)
        .putShort((short) lastBlock)
        .put((byte) (lastBlock >> 16))
        .put(tar)
        .array();
  }

  private TarArchiveEntry add(String name, byte type, int mode, byte[] content) {
    TarArchiveEntry entry = new TarArchiveEntry(name, type, true);
    entry.setMode(mode);
    entry.setSize(content.length);
    entries.put(entry, content);
    return entry;
  }
}
