package io.weft.nm.users;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.cluster.host.FileOwners;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Iterator;
import java.util.stream.Stream;

/** Passes a working directory from a root NodeManager to a container's user, and back. */
public final class WorkDirOwnership {
  private static final int READABLE_BY_OTHERS = 0b100;

  private WorkDirOwnership() {}

  /**
   * Gives the directory's contents to the user, except for the files that are shared with the
   * cache. The directory itself stays root's, which keeps the user out until the launch.
   */
  public static void giveContents(Path workDir, Account account) throws IOException {
    try (Stream<Path> all = Files.walk(workDir)) {
      for (Iterator<Path> rest = all.skip(1).iterator(); rest.hasNext(); ) {
        Path path = rest.next();
        if (!Files.isRegularFile(path, NOFOLLOW_LINKS)
            || Files.getAttribute(path, "unix:nlink").equals(1)) {
          FileOwners.give(path, account.uid(), account.gid());
        }
      }
    }
  }

  /**
   * Makes the directory safe for root to read. The user's other containers may still be at work in
   * it, and a hard link may stand for a file that the user could not read.
   */
  public static void takeBack(Path workDir, Account account) throws IOException {
    Files.walkFileTree(
        workDir,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
              throws IOException {
            FileOwners.takeOver(folder);
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            int mode = (int) Files.getAttribute(file, "unix:mode", NOFOLLOW_LINKS);
            if (FileOwners.uidOf(file) != account.uid() && (mode & READABLE_BY_OTHERS) == 0) {
              Files.delete(file);
            }
            return FileVisitResult.CONTINUE;
          }
        });
  }
}
