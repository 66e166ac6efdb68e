package io.weft.nm.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import io.weft.api.FileRef;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.launch.Environment;
import io.weft.nm.launch.LaunchFailure;
import io.weft.protocol.archive.Unpacker;
import io.weft.protocol.archive.Zips;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.report.SavedFiles;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.stream.Stream;

/** Puts a container's files into its working directory. */
final class WorkDirFiles {
  /**
   * Smaller files are copied and not linked. Copying them is cheap, and a linked file is read-only
   * for its user.
   */
  private static final long LINKED_FROM_BYTES = Sizes.MIB;

  private WorkDirFiles() {}

  /**
   * Copies a file or an unpacked archive from the cache.
   *
   * @param mayLink whether the container's user cannot change the node's files, so that an
   *     archive's large files may be hard links into the cache
   */
  static void install(Path cached, FileRef file, Path workDir, boolean mayLink) throws IOException {
    Environment.requireEncodable(file.name());
    Path target = workDir.resolve(file.name());
    Files.createDirectories(requireNonNull(target.getParent()));
    if (file.unpack()) {
      copyTree(cached, target, mayLink);
    } else {
      FileOwners.permit(Files.copy(cached, target), file.executable() ? "rwxr-xr-x" : "rw-r--r--");
    }
  }

  /** Removes whatever an unfinished {@link #install} has written. */
  static void uninstall(FileRef file, Path workDir) throws IOException {
    Disk.deleteTree(workDir.resolve(file.name()));
  }

  /** Unpacks what another task has left. */
  static void unpack(Path zip, SavedFiles saved, Path workDir) throws IOException {
    unpackOrFailLaunch(
        () ->
            Zips.unpack(
                zip, saved.only(), new Unpacker(new Unpacker(workDir).folder(saved.folder()))));
  }

  /**
   * Unpacks a checkpoint. The checkpoint takes the place of a shipped file or folder of the same
   * name.
   */
  static void restore(Path zip, String checkpoint, Path workDir) throws IOException {
    unpackOrFailLaunch(
        () -> {
          Disk.deleteTree(new Unpacker(workDir).place(checkpoint));
          Zips.unpack(zip, "", new Unpacker(workDir));
        });
  }

  /**
   * Names that collide do so on every node, so such an error is a {@link LaunchFailure} and not
   * this node's fault.
   */
  private static void unpackOrFailLaunch(DiskTask unpacking) throws IOException {
    try {
      unpacking.run();
    } catch (IOException e) {
      throw e instanceof FileSystemException || IoErrors.isDiskFull(e)
          ? e
          : new LaunchFailure(IoErrors.describe(e));
    }
  }

  private static void copyTree(Path tree, Path target, boolean mayLink) throws IOException {
    boolean links =
        mayLink
            && Files.getAttribute(tree, "unix:dev")
                .equals(Files.getAttribute(requireNonNull(target.getParent()), "unix:dev"));
    try (Stream<Path> all = Files.walk(tree)) {
      for (Iterator<Path> rest = all.iterator(); rest.hasNext(); ) {
        Path path = rest.next();
        Path copy = target.resolve(tree.relativize(path));
        if (links
            && Files.isRegularFile(path, NOFOLLOW_LINKS)
            && Files.size(path) >= LINKED_FROM_BYTES) {
          Files.createLink(copy, path);
        } else {
          Files.copy(path, copy, NOFOLLOW_LINKS);
        }
      }
    }
  }
}
