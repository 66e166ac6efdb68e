package io.weft.nm.files;

import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * A summary of a file or a folder, which changes when an entry is removed, added, renamed or
 * written. Computing a fingerprint reads no content.
 *
 * @param folder whether the entries of a whole tree are summed up
 * @param bytes about how much of the disk the file or folder takes
 * @param checksum of each entry's name, and of each file's size and time
 */
record Fingerprint(boolean folder, long entries, long bytes, long checksum) {
  /** An entry takes a block, however small it is. */
  private static final long MIN_BYTES = 4 * Sizes.KIB;

  /** The file in a sealed folder that holds the folder's size. */
  private static final String SEAL = "size";

  private static final Duration SYNC_TIMEOUT = Duration.ofMinutes(10);

  /** Notes a finished folder's size in it, and makes all its files durable. This blocks. */
  static void seal(Path folder, long bytes) throws IOException {
    Files.writeString(folder.resolve(SEAL), Long.toString(bytes));
    // One sync of the file system is far quicker than one for each of an image's files.
    Programs.Result synced =
        Programs.run(List.of(Programs.named("sync"), "-f", folder.toString()), SYNC_TIMEOUT);
    if (synced.code() != 0) {
      throw new IOException(synced.output().strip());
    }
  }

  static void unseal(Path folder) throws IOException {
    Files.deleteIfExists(folder.resolve(SEAL));
  }

  static boolean isSealed(Path folder) {
    return Files.isRegularFile(folder.resolve(SEAL));
  }

  /** Looks only at a sealed folder's size and its topmost names. This blocks. */
  static Fingerprint ofSealed(Path folder) throws IOException {
    List<Path> names = Disk.list(folder);
    long bytes = NumberUtils.toLong(Files.readString(folder.resolve(SEAL)));
    return new Fingerprint(false, names.size(), bytes, names.hashCode());
  }

  /** This blocks, and follows no link. */
  static Fingerprint of(Path path) throws IOException {
    Sums sums = new Sums();
    Files.walkFileTree(path, sums);
    return new Fingerprint(
        Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS),
        sums.entries,
        sums.bytes,
        sums.checksum);
  }

  private static final class Sums extends SimpleFileVisitor<Path> {
    long entries;
    long bytes;
    long checksum;

    @Override
    public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
      return add(0, folder.hashCode());
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
      return add(
          attributes.size(), Objects.hash(file, attributes.size(), attributes.lastModifiedTime()));
    }

    private FileVisitResult add(long size, int hash) {
      entries++;
      bytes += Math.max(MIN_BYTES, size);
      checksum += hash;
      return FileVisitResult.CONTINUE;
    }
  }
}
