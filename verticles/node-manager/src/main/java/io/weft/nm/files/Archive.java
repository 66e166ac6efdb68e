package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Sizes;
import io.weft.nm.process.LaunchFailure;
import io.weft.protocol.Zips;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** Unpacks a zip, jar, tar or tar.gz, whatever its name says. This blocks. */
public final class Archive {
  private static final int TAR_BLOCK = 512;
  private static final int OWNER_MAY_RUN = 0b001_000_000;

  private Archive() {}

  /**
   * Returns how many bytes the folder holds. A {@link LaunchFailure} means that the archive is at
   * fault.
   */
  public static long unpack(Path archive, Path folder, long maxBytes) throws IOException {
    Unpacking into = new Unpacking(folder, maxBytes);
    try (InputStream in = new BufferedInputStream(Files.newInputStream(archive))) {
      byte[] head = peek(in);
      if (head.length > 1
          && head[0] == 'P'
          && head[1] == 'K'
          && !TarArchiveInputStream.matches(head, head.length)) {
        unzip(archive, into);
      } else {
        untar(
            head.length > 1 && head[0] == 0x1f && head[1] == (byte) 0x8b
                ? new BufferedInputStream(new GZIPInputStream(in, 1 << 16))
                : in,
            into);
      }
      return into.finish();
    } catch (IOException | RuntimeException e) {
      if (e instanceof IOException ofThisNode
          && (IoErrors.isDiskFull(e)
              || (e instanceof NoSuchFileException && Files.notExists(archive)))) {
        throw ofThisNode;
      }
      throw new LaunchFailure(
          e instanceof FileSystemException file
              ? "an entry cannot be made: " + IoErrors.cause(file)
              : IoErrors.describe(e));
    }
  }

  private static void unzip(Path archive, Unpacking into) throws IOException {
    // The library reads the whole directory into memory, so one that is too long is refused before.
    try (java.util.zip.ZipFile counted = new java.util.zip.ZipFile(archive.toFile(), ISO_8859_1)) {
      Unpacking.requireFewEntries(counted.size());
    }
    try (ZipFile zip = ZipFile.builder().setPath(archive).get()) {
      for (ZipArchiveEntry entry : Collections.list(zip.getEntriesInPhysicalOrder())) {
        try (CheckedInputStream content =
            new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
          if (entry.isDirectory()) {
            into.folder(entry.getName());
          } else if (entry.isUnixSymlink()) {
            into.link(
                entry.getName(),
                new String(content.readNBytes(Unpacking.MAX_PATH_LENGTH + 1), UTF_8));
          } else {
            into.file(
                entry.getName(),
                content,
                (entry.getUnixMode() & OWNER_MAY_RUN) != 0
                    || Zips.EXECUTABLE.equals(entry.getComment()));
            if (content.getChecksum().getValue() != entry.getCrc()) {
              throw new IOException("'" + entry.getName() + "' fails its checksum");
            }
          }
        }
      }
    }
  }

  private static void untar(InputStream in, Unpacking into) throws IOException {
    byte[] head = peek(in);
    if (!TarArchiveInputStream.matches(head, head.length)) {
      throw new IOException("it is no zip, jar, tar or tar.gz");
    }
    Rationed rationed = new Rationed(in);
    TarArchiveInputStream tar = new TarArchiveInputStream(rationed, UTF_8.name());
    for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
      rationed.left = Long.MAX_VALUE;
      if (entry.isDirectory()) {
        into.folder(entry.getName());
      } else if (entry.isSymbolicLink()) {
        into.link(entry.getName(), entry.getLinkName());
      } else if (entry.isLink()) {
        into.copy(entry.getName(), entry.getLinkName());
      } else if (entry.isCharacterDevice() || entry.isBlockDevice() || entry.isFIFO()) {
        throw new IOException("'" + entry.getName() + "' is a device or a pipe");
      } else {
        into.file(entry.getName(), tar, (entry.getMode() & OWNER_MAY_RUN) != 0);
      }
      rationed.left = Rationed.HEADER_BYTES;
    }
  }

  private static byte[] peek(InputStream in) throws IOException {
    in.mark(TAR_BLOCK);
    byte[] head = in.readNBytes(TAR_BLOCK);
    in.reset();
    return head;
  }

  /** The library holds an entry's headers in memory, however long they are. */
  private static final class Rationed extends InputStream {
    static final long HEADER_BYTES = 256 * Sizes.KIB;

    private final InputStream in;
    long left = HEADER_BYTES;

    Rationed(InputStream in) {
      this.in = in;
    }

    @Override
    public int read() throws IOException {
      return spend(in.read(), 1);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = in.read(bytes, offset, length);
      return spend(count, count);
    }

    private int spend(int result, int bytes) throws IOException {
      left -= Math.max(0, bytes);
      if (left < 0) {
        throw new IOException("an entry's headers are over " + Sizes.format(HEADER_BYTES));
      }
      return result;
    }
  }
}
