package io.weft.cluster.host;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;

/** Reads and changes the owners and permissions of files. These calls block. */
public final class FileOwners {
  private static final boolean IS_ROOT = runsAsRoot();

  private FileOwners() {}

  public static boolean isRoot() {
    return IS_ROOT;
  }

  public static int uidOf(Path path) throws IOException {
    return (int) Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS);
  }

  /** Changes a file's owner and group. Of a link, it changes the link itself and not the target. */
  public static void give(Path path, int uid, int gid) throws IOException {
    Files.setAttribute(path, "unix:gid", gid, NOFOLLOW_LINKS);
    Files.setAttribute(path, "unix:uid", uid, NOFOLLOW_LINKS);
  }

  /** Sets a file's permissions to a mode such as {@code rwx--x--x}. */
  public static Path permit(Path path, String mode) throws IOException {
    return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(mode));
  }

  /**
   * Makes a folder private to the daemon's user. From then on no other user can swap one of its
   * entries for a link, not even through a handle that is already open. So a walk that does this
   * from the top down follows no link.
   */
  public static void takeOver(Path folder) throws IOException {
    if (IS_ROOT) {
      Files.setAttribute(folder, "unix:uid", 0, NOFOLLOW_LINKS);
    }
    permit(folder, "rwx------");
  }

  /**
   * Returns the nearest folder at or above a path that other users cannot enter, if there is one.
   */
  public static Optional<Path> barrierTo(Path path) throws IOException {
    for (Path folder = path.toRealPath(); folder != null; folder = folder.getParent()) {
      if (Files.isDirectory(folder)
          && !Files.getPosixFilePermissions(folder).contains(PosixFilePermission.OTHERS_EXECUTE)) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  public static boolean othersCanRead(Path file) throws IOException {
    return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)
        && barrierTo(file).isEmpty();
  }

  private static boolean runsAsRoot() {
    try {
      return Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0);
    } catch (IOException notLinux) {
      return "root".equals(System.getProperty("user.name"));
    }
  }
}
