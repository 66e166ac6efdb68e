package io.weft.nm.sandbox;

import static java.util.Objects.requireNonNull;

import io.weft.cluster.host.FileOwners;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A container's writable root: an image's files beneath a folder that takes every change.
 *
 * @param work the kernel's own scratch folder
 */
record Overlay(Path lower, Path upper, Path work) {
  static final int STICKY_FOR_ALL = 01777;

  private static final int PLAIN_FOLDER = 0755;
  private static final int MAX_LINKS = 40;

  /** The network is the host's, so names are looked up as on the host. */
  private static final List<Path> NETWORK_FILES =
      List.of(Path.of("/etc/hosts"), Path.of("/etc/resolv.conf"));

  /**
   * Makes the folders beneath {@code folder}, and a place in the root for each mount. bubblewrap
   * would make these places too, but by following the image's links with the node's rights. A real
   * folder in the upper layer covers any such link.
   */
  static Overlay create(Path image, Path folder, Collection<Path> mounts, @Nullable Account owner)
      throws IOException {
    Overlay overlay =
        new Overlay(
            image, folder.resolve("upper"), Files.createDirectories(folder.resolve("work")));
    for (Path place : List.of(Path.of("/proc"), Bubblewrap.DEV, Bubblewrap.TMP)) {
      overlay.makeFolder(place, owner);
    }
    for (Path mount : mounts) {
      if (Files.isDirectory(mount)) {
        overlay.makeFolder(mount, owner);
      } else {
        Files.createFile(overlay.placeFor(mount, owner));
      }
    }
    for (Path file : NETWORK_FILES) {
      if (Files.isReadable(file) && mounts.stream().noneMatch(file::startsWith)) {
        give(Files.write(overlay.placeFor(file, owner), Files.readAllBytes(file)), 0644, owner);
      }
    }
    return overlay;
  }

  /**
   * Follows the image's links as its container would, until the path reaches {@code isMounted} or
   * has no link left. The result is a path in the container.
   */
  static Path resolve(Path image, Path path, Predicate<Path> isMounted) throws IOException {
    Deque<Path> names = new ArrayDeque<>();
    path.forEach(names::add);
    Path reached = Bubblewrap.ROOT;
    for (int links = 0; !names.isEmpty(); ) {
      Path next = reached.resolve(names.remove()).normalize();
      if (isMounted.test(next) || !Files.isSymbolicLink(beneath(image, next))) {
        reached = next;
        continue;
      }
      if (++links > MAX_LINKS) {
        throw new FileSystemLoopException(path.toString());
      }
      Path target = Files.readSymbolicLink(beneath(image, next));
      for (int index = target.getNameCount() - 1; index >= 0; index--) {
        names.addFirst(target.getName(index));
      }
      reached = target.isAbsolute() ? Bubblewrap.ROOT : reached;
    }
    return reached;
  }

  static Path beneath(Path root, Path inside) {
    return root.resolve(Bubblewrap.ROOT.relativize(inside));
  }

  private Path placeFor(Path file, @Nullable Account owner) throws IOException {
    makeFolder(requireNonNull(file.getParent()), owner);
    return beneath(upper, file);
  }

  private void makeFolder(Path inside, @Nullable Account owner) throws IOException {
    if (inside.getParent() != null) {
      makeFolder(inside.getParent(), owner);
    }
    Path folder = beneath(upper, inside);
    if (!Files.isDirectory(folder)) {
      give(
          Files.createDirectory(folder),
          inside.equals(Bubblewrap.TMP) ? STICKY_FOR_ALL : PLAIN_FOLDER,
          owner);
    }
  }

  private static void give(Path path, int mode, @Nullable Account owner) throws IOException {
    Files.setAttribute(path, "unix:mode", mode);
    if (owner != null) {
      FileOwners.give(path, owner.uid(), owner.gid());
    }
  }
}
