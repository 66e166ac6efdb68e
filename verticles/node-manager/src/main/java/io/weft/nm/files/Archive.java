package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.archive.Unpacker;
import io.weft.protocol.archive.ZipDirectory;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/**
 * Unpacks a zip, jar, tar or tar.gz, whatever its name says. Of two entries with one name the later
 * entry counts, as with {@code tar} and {@code jar}. This blocks.
 */
public final class Archive {
  private static final int OWNER_MAY_RUN = 0b001_000_000;

  private Archive() {}

  /** A {@link LaunchFailure} means that the archive is at fault. */
  public static void unpack(Path archive, Path folder, long maxBytes, BooleanSupplier wanted)
      throws IOException {
    Unpacker into = new Unpacker(Files.createDirectory(folder), maxBytes, wanted);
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
    } catch (CancellationException unwanted) {
      throw unwanted;
    } catch (IOException | RuntimeException e) {
      if (e instanceof IOException ofThisNode
          && (IoErrors.isDiskFull(e) || e instanceof NoSuchFileException)) {
        throw ofThisNode;
      }
      throw new LaunchFailure(
          e instanceof FileSystemException file
              ? "the entry '%s' cannot be made: %s"
                  .formatted(
                      String.valueOf(file.getFile()).replace(folder + "/", ""),
                      IoErrors.cause(file))
              : IoErrors.describe(e));
    }
  }

  private static void unzip(Path archive, Unpacker into) throws IOException {
    // The library reads the whole directory into memory, so a directory that is too long is refused
    // first.
    ZipDirectory.requireSmall(archive);
    try (java.util.zip.ZipFile counted = new java.util.zip.ZipFile(archive.toFile(), ISO_8859_1)) {
      Unpacker.requireFewEntries(counted.size());
      if (Zips.isMarked(counted)) {
        Zips.unpack(archive, "", into);
        return;
      }
    }
    try (ZipFile zip = ZipFile.builder().setPath(archive).get()) {
      for (ZipArchiveEntry entry : Collections.list(zip.getEntriesInPhysicalOrder())) {
        if (entry.getNameSource() != ZipArchiveEntry.NameSource.UNICODE_EXTRA_FIELD) {
          text(entry.getRawName());
        }
        try (CheckedInputStream content =
            new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
          extract(entry, content, into);
        }
      }
    }
  }

  private static void extract(ZipArchiveEntry entry, CheckedInputStream content, Unpacker into)
      throws IOException {
    String name = entry.getName();
    if (entry.isDirectory()) {
      into.folder(name);
      return;
    }
    into.supersede(name);
    if (entry.isUnixSymlink()) {
      into.link(name, text(content.readNBytes(Unpacker.MAX_PATH_LENGTH + 1)));
    } else {
      into.file(
          name,
          content,
          (entry.getUnixMode() & OWNER_MAY_RUN) != 0 || Zips.EXECUTABLE.equals(entry.getComment()));
    }
    if (content.getChecksum().getValue() != entry.getCrc()) {
      throw new IOException("'" + name + "' fails its checksum");
    }
  }

  private static String text(byte[] name) throws IOException {
    String text = new String(name, UTF_8);
    if (!Arrays.equals(text.getBytes(UTF_8), name)) {
      throw new IOException("the name '" + text + "' is not UTF-8 text");
    }
    return text;
  }

  private static void untar(InputStream in, Unpacker into) throws IOException {
    byte[] head = peek(in);
    if (!TarArchiveInputStream.matches(head, head.length)) {
      throw new IOException("it is no zip, jar, tar or tar.gz");
    }
    TarReader tar = new TarReader(in);
    for (TarArchiveEntry entry = tar.next(); entry != null; entry = tar.next()) {
      String name = entry.getName();
      if (entry.isCharacterDevice() || entry.isBlockDevice() || entry.isFIFO()) {
        throw new IOException("'" + name + "' is a device or a pipe");
      }
      if (entry.isDirectory()) {
        into.folder(name);
      } else if (entry.isSymbolicLink()) {
        into.supersede(name);
        into.link(name, entry.getLinkName());
      } else if (!entry.isLink()) {
        into.supersede(name);
        into.file(name, tar.content(), (entry.getMode() & OWNER_MAY_RUN) != 0);
      } else if (!into.place(name).equals(into.place(entry.getLinkName()))) {
        // GNU tar writes a file that it is given twice as a hard link to itself.
        into.supersede(name);
        into.copy(name, entry.getLinkName());
      }
    }
  }

  private static byte[] peek(InputStream in) throws IOException {
    in.mark(TarReader.BLOCK_BYTES);
    byte[] head = in.readNBytes(TarReader.BLOCK_BYTES);
    in.reset();
    return head;
  }
}
