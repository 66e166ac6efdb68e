package io.weft.rm.blobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.journal.UnsafeRecovery;
import io.weft.protocol.AesGcm;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Keyring;
import io.weft.protocol.Versions;
import io.weft.protocol.document.IoErrors;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Enumeration;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalLong;
import java.util.zip.Deflater;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.function.FailableBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Writes and reads the backup format. A backup is a zip of the manifest {@code backup.json}, the
 * state, and {@code blobs/SHA256}. The state has one image on each line, and is deflated and then
 * encrypted. In version 1 it is plain text. These calls block.
 */
public final class Backup {
  private static final int VERSION = 2;
  private static final String MANIFEST = "backup.json";

  /** In version 1 the name goes on with {@code .jsonl}. */
  private static final String STATE = "state";

  private static final String BLOBS = "blobs/";
  private static final int MAX_MANIFEST_BYTES = 4096;

  /**
   * The counts reveal a backup that was cut off between two of its entries.
   *
   * @param keyId the id of the cluster's key in hex, or null in version 1
   */
  public record Manifest(int version, long epoch, int images, int blobs, @Nullable String keyId) {}

  private Backup() {}

  public static void write(
      Path file, ClusterKey key, UnsafeRecovery.Contents contents, List<Path> blobs)
      throws IOException {
    String keyId = HexFormat.of().toHexDigits(key.id());
    byte[] manifest =
        Codec.encode(
            new Manifest(VERSION, contents.epoch(), contents.images().size(), blobs.size(), keyId));
    Deflater deflater = new Deflater(Deflater.BEST_SPEED);
    try (ZipOutputStream zip =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
      zip.setLevel(Deflater.NO_COMPRESSION);
      zip.putNextEntry(new ZipEntry(MANIFEST));
      zip.write(manifest);
      zip.putNextEntry(new ZipEntry(STATE));
      cipher(key, manifest)
          .encrypt(new DeflaterInputStream(linesOf(contents.images()), deflater), zip);
      zip.closeEntry();
      zip.setLevel(Deflater.BEST_SPEED);
      for (Path blob : blobs) {
        zip.putNextEntry(new ZipEntry(BLOBS + blob.getFileName()));
        Files.copy(blob, zip);
      }
    } finally {
      deflater.end();
    }
  }

  /** Returns the id of the key that a backup needs. A backup of version 1 needs none. */
  public static OptionalLong keyIdOf(Path file) throws IOException {
    return read(file, (zip, manifest) -> keyIdIn(file, manifest));
  }

  /** Puts a backup's blobs into a ResourceManager's folder, and returns the backup's state. */
  public static UnsafeRecovery.Contents unpack(Path file, Keyring keys, Path dataDir)
      throws IOException {
    return read(
        file,
        (zip, json) -> {
          OptionalLong keyId = keyIdIn(file, json);
          Manifest manifest = Codec.decode(json, Manifest.class);
          expect(zip, STATE);
          List<Image> images =
              keyId.isEmpty()
                  ? readImages(zip)
                  : decryptImages(cipher(keys.require(file, keyId.getAsLong()), json), zip);
          if (images.size() != manifest.images()) {
            throw new ZipException("its state is incomplete");
          }
          Path folder = Files.createDirectories(BlobStore.folderIn(dataDir));
          for (int left = manifest.blobs(); left > 0; left--) {
            unpackBlob(zip, expect(zip, BLOBS).substring(BLOBS.length()), folder);
          }
          return new UnsafeRecovery.Contents(manifest.epoch(), images);
        });
  }

  /** Hands the manifest's bytes to {@code rest}, with the zip that stands behind them. */
  private static <T> T read(
      Path file, FailableBiFunction<ZipInputStream, byte[], T, IOException> rest)
      throws IOException {
    try (ZipInputStream zip =
        new ZipInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      expect(zip, MANIFEST);
      return rest.apply(zip, zip.readNBytes(MAX_MANIFEST_BYTES));
    } catch (ZipException | EOFException | UncheckedIOException | IllegalArgumentException e) {
      throw Refusal.invalid(
          file + " is damaged, or is not from 'weft cluster backup': " + IoErrors.describe(e));
    }
  }

  private static OptionalLong keyIdIn(Path file, byte[] json) {
    Manifest manifest = Codec.decode(json, Manifest.class);
    if (manifest.version() > VERSION) {
      throw Refusal.invalid(Versions.mismatch(file, manifest.version(), VERSION));
    }
    return manifest.keyId() == null
        ? OptionalLong.empty()
        : OptionalLong.of(HexFormat.fromHexDigitsToLong(manifest.keyId()));
  }

  /** The manifest is the cipher's context, so a change to the manifest is noticed too. */
  private static AesGcm cipher(ClusterKey key, byte[] manifest) {
    return new AesGcm(key, ClusterKey.Purpose.BACKUP, manifest);
  }

  /** Encodes each image only when it is read, since all of them may not fit in the heap. */
  @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
  private static InputStream linesOf(List<Image> images) {
    Iterator<Image> rest = images.iterator();
    return new SequenceInputStream(
        new Enumeration<InputStream>() {
          @Override
          public boolean hasMoreElements() {
            return rest.hasNext();
          }

          @Override
          public InputStream nextElement() {
            return new ByteArrayInputStream(ArrayUtils.add(Codec.encode(rest.next()), (byte) '\n'));
          }
        });
  }

  private static List<Image> decryptImages(AesGcm cipher, InputStream state) throws IOException {
    try (InputStream lines = new InflaterInputStream(cipher.decrypt(state))) {
      return readImages(lines);
    }
  }

  private static List<Image> readImages(InputStream lines) {
    return new BufferedReader(new InputStreamReader(lines, UTF_8))
        .lines()
        .map(Backup::readImage)
        .toList();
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
