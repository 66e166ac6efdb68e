package io.weft.cluster.host;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** File operations that survive a crash, or that must not follow links. These calls block. */
public final class Disk {
  private static final Set<PosixFilePermission> OWNER_ONLY =
      PosixFilePermissions.fromString("rwx------");

  private static final int MAX_DEPTH_CHARACTERS = 256;

  /**
   * How many entries {@link #deleteTree} lists at once. A folder may hold more names than fit in
   * memory.
   */
  private static final int MAX_LISTED = 10_000;

  private Disk() {}

  /** Creates a folder that only its owner can enter. An existing folder keeps its permissions. */
  public static Path createPrivateFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      try {
        Files.setPosixFilePermissions(Files.createDirectories(folder), OWNER_ONLY);
      } catch (AccessDeniedException e) {
        throw new IOException(
            "%s: permission denied; create this folder, and give it to the user %s"
                .formatted(folder, System.getProperty("user.name")),
            e);
      }
    }
    return folder;
  }

  /** Replaces a file atomically and durably. Only its owner can read the new file. */
  public static void replace(Path file, byte[] content) throws IOException {
    Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".draft", null);
    try {
      commit(Files.write(draft, content), file);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Makes a finished draft durable under its final name. */
  public static void commit(Path draft, Path file) throws IOException {
    sync(draft);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    sync(requireNonNull(file.toAbsolutePath().getParent()));
  }

  /** Lists the entries of a folder in sorted order. A missing folder has none. */
  public static List<Path> list(Path folder) throws IOException {
    return list(folder, Long.MAX_VALUE);
  }

  /**
   * Lists at most {@code limit} entries of a folder. Of a larger folder, they may be any of its
   * entries.
   */
  public static List<Path> list(Path folder, long limit) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.limit(limit).sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  /** Removes a file or folder if it exists. Links are removed and never followed. */
  public static void deleteTree(Path root) throws IOException {
    Deque<Path> pending = new ArrayDeque<>(List.of(root));
    while (!pending.isEmpty()) {
      Path path = pending.peek();
      List<Path> children = List.of();
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        // Some tools leave folders that even their owner may not change. And when root deletes, the
        // owner could swap an entry for a link meanwhile.
        FileOwners.takeOver(path);
        if (path.toString().length() > root.toString().length() + MAX_DEPTH_CHARACTERS) {
          // A process can nest folders deeper than any path can name, so move this one up.
          pending.push(Files.move(pending.pop(), root.resolve(UUID.randomUUID().toString())));
          continue;
        }
        children = list(path, MAX_LISTED);
      }
      if (children.isEmpty()) {
        Files.deleteIfExists(pending.pop());
      }
      children.forEach(pending::push);
    }
  }

  /** Makes a file, or the entries of a folder, durable. */
  public static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }
}
