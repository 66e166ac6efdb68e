package io.weft.nm.files;

import io.weft.api.Sizes;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;

/**
 * A summary of a file or a folder, which changes when an entry is removed, added, renamed or
 * written. Computing a fingerprint reads no content.
 *
 * @param bytes about how much of the disk the file or folder takes
 * @param checksum of each entry's name, and of each file's size and time
 */
record Fingerprint(boolean folder, long entries, long bytes, long checksum) {
  /** An entry takes a block, however small it is. */
  private static final long MIN_BYTES = 4 * Sizes.KIB;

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
