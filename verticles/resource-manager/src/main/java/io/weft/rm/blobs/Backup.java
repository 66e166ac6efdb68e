package io.weft.rm.blobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.journal.UnsafeRecovery;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Versions;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/**
 * Writes and reads the backup format. A backup is a zip of the manifest {@code backup.json}, the
 * state in {@code state.jsonl} with one image on each line, and {@code blobs/SHA256}. These calls
 * block.
 */
public final class Backup {
  private static final int VERSION = 2;
  private static final String MANIFEST = "backup.json";
  private static final String STATE = "state.jsonl";
  private static final String BLOBS = "blobs/";
  private static final int MAX_MANIFEST_BYTES = 4096;

  /** The counts reveal a backup that was cut off between two of its entries. */
  public record Manifest(int version, long epoch, int images, int blobs) {}

  private Backup() {}

  public static void write(Path file, UnsafeRecovery.Contents contents, List<Path> blobs)
      throws IOException {
    try (ZipOutputStream zip =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
      zip.setLevel(Deflater.BEST_SPEED);
      zip.putNextEntry(new ZipEntry(MANIFEST));
      zip.write(
          Codec.encode(
              new Manifest(VERSION, contents.epoch(), contents.images().size(), blobs.size())));
      zip.putNextEntry(new ZipEntry(STATE));
      for (Image image : contents.images()) {
        zip.write(Codec.encode(image));
        zip.write('\n');
      }
      for (Path blob : blobs) {
        zip.putNextEntry(new ZipEntry(BLOBS + blob.getFileName()));
        Files.copy(blob, zip);
      }
    }
  }

  /** Puts a backup's blobs into a ResourceManager's folder, and returns the backup's state. */
  public static UnsafeRecovery.Contents unpack(Path file, Path dataDir) throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      expect(zip, MANIFEST);
      Manifest manifest = Codec.decode(zip.readNBytes(MAX_MANIFEST_BYTES), Manifest.class);
      if (manifest.version() > VERSION) {
        throw Refusal.invalid(Versions.mismatch(file, manifest.version(), VERSION));
      }
      expect(zip, STATE);
      List<Image> images =
          new BufferedReader(new InputStreamReader(zip, UTF_8))
              .lines()
              .map(Backup::readImage)
              .toList();
      if (images.size() != manifest.images()) {
        throw new ZipException(STATE + " is incomplete");
      }
      Path folder = Files.createDirectories(BlobStore.folderIn(dataDir));
      for (int left = manifest.blobs(); left > 0; left--) {
        unpackBlob(zip, expect(zip, BLOBS).substring(BLOBS.length()), folder);
      }
      return new UnsafeRecovery.Contents(manifest.epoch(), images);
    } catch (ZipException | EOFException | UncheckedIOException | IllegalArgumentException e) {
      throw Refusal.invalid(
          file + " is damaged, or is not from 'weft cluster backup': " + IoErrors.describe(e));
    }
  }

  private static Image readImage(String line) {
    Image image = Codec.decode(line.getBytes(UTF_8), Image.class);
    if (image instanceof Image.EntryImage piece
        && piece.entry() instanceof Entry.FeatureLevelRaised raised) {
      FeatureLevel.requireSupported(raised.level(), FeatureLevel.LATEST);
    }
    return image;
  }

  private static void unpackBlob(InputStream content, String sha256, Path folder)
      throws IOException {
    Path draft = BlobStore.newDraftIn(folder);
    try {
      Files.copy(content, draft);
      if (!Digests.sha256(draft).equals(sha256)) {
        throw new ZipException("an upload does not have the SHA-256 that names it");
      }
      Disk.commit(draft, folder.resolve(sha256));
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static String expect(ZipInputStream zip, String prefix) throws IOException {
    ZipEntry entry = zip.getNextEntry();
    if (entry == null || !entry.getName().startsWith(prefix)) {
      throw new ZipException("it lacks " + prefix);
    }
    return entry.getName();
  }
}
