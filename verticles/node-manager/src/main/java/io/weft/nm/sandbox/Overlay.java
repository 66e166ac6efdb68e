package io.weft.nm.sandbox;

import static java.util.Objects.requireNonNull;

import io.weft.cluster.host.FileOwners;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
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
   * Follows links as a container would, and returns a path in the container that has none. The
   * result is empty for a loop.
   *
   * @param onHost where the node finds each of the container's paths
   */
  static Optional<Path> resolve(Path path, UnaryOperator<Path> onHost) throws IOException {
    Deque<Path> names = new ArrayDeque<>();
    path.forEach(names::add);
    Path reached = Bubblewrap.ROOT;
    int links = 0;
    while (!names.isEmpty() && links <= MAX_LINKS) {
      Path next = reached.resolve(names.remove()).normalize();
      if (Files.isSymbolicLink(onHost.apply(next))) {
        Path target = Files.readSymbolicLink(onHost.apply(next));
        for (int index = target.getNameCount() - 1; index >= 0; index--) {
          names.addFirst(target.getName(index));
        }
        reached = target.isAbsolute() ? Bubblewrap.ROOT : reached;
        links++;
      } else {
        reached = next;
      }
    }
    return links <= MAX_LINKS ? Optional.of(reached) : Optional.empty();
  }

  /**
   * Where to mount a host's path in an image. A folder such as {@code /lib} is often a link, which
   * a place for the mount would cover. The host usually has the same link, so its own is followed.
   */
  static Path placeOf(Path hostPath, Path image) throws IOException {
    Path parent = requireNonNull(hostPath.getParent());
    return resolve(parent, inside -> beneath(image, inside)).equals(Optional.of(parent))
        ? hostPath
        : parent.toRealPath().resolve(requireNonNull(hostPath.getFileName()));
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
