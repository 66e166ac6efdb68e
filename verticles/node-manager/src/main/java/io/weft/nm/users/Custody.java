package io.weft.nm.users;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.cluster.Disk;
import io.weft.cluster.Owners;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Passes a working directory from a root NodeManager to a container's user, and back. */
public final class Custody {
  private static final int READABLE_BY_OTHERS = 0b100;

  private Custody() {}

  /**
   * All but the directory itself, which keeps the user out until the launch, and the files that the
   * cache shares.
   */
  public static void giveContents(Path workDir, Account account) throws IOException {
    try (Stream<Path> all = Files.walk(workDir)) {
      for (Path path : all.skip(1).toList()) {
        if (!Files.isRegularFile(path, NOFOLLOW_LINKS)
            || Files.getAttribute(path, "unix:nlink").equals(1)) {
          Owners.give(path, account.uid(), account.gid());
        }
      }
    }
  }

  /**
   * Makes it safe for root to read. The user's other containers may still be at work in it, and a
   * hard link may stand for a file that the user could not read.
   */
  public static void takeBack(Path workDir, Account account) throws IOException {
    Deque<Path> pending = new ArrayDeque<>(List.of(workDir));
    while (!pending.isEmpty()) {
      Path path = pending.pop();
      if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
        Owners.takeOver(path);
        Disk.list(path).forEach(pending::push);
      } else if (Owners.uidOf(path) != account.uid()
          && ((int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & READABLE_BY_OTHERS)
              == 0) {
        Files.delete(path);
      }
    }
  }
}
