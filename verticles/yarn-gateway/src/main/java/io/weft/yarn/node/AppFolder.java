package io.weft.yarn.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.api.node.LocalContainer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a node keeps for one app: the folder that its containers share, and what the shuffle needs.
 */
record AppFolder(Path root) {
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  /** YARN's {@code LOCAL_DIRS}, which is the user's own. */
  Path local() {
    return root.resolve("local");
  }

  /** The payload by which the shuffle knows the job. */
  Path job() {
    return held().resolve("job");
  }

  void create(LocalContainer.@Nullable UnixUser owner) throws IOException {
    if (Files.notExists(held())) {
      Files.setPosixFilePermissions(
          Files.createDirectories(root), PosixFilePermissions.fromString("rwx--x--x"));
      Files.createDirectories(local(), PRIVATE);
      if (owner != null) {
        Files.setAttribute(local(), "unix:gid", owner.gid());
        Files.setAttribute(local(), "unix:uid", owner.uid());
      }
      Files.createDirectory(held(), PRIVATE);
    }
  }

  /**
   * Returns a path to one of the user's files that the user cannot change. The shuffle runs as
   * root, and the file, or a folder above it, could become a link to another between any check and
   * its opening.
   */
  Path hold(String relative) throws IOException {
    Path file = local().resolve(relative).normalize();
    if (!file.startsWith(local())) {
      throw new NoSuchFileException(relative);
    }
    Path link = Files.createLink(held().resolve(UUID.randomUUID().toString()), file);
    if (!Files.isRegularFile(link, NOFOLLOW_LINKS)
        || !Files.getAttribute(link, "unix:uid", NOFOLLOW_LINKS)
            .equals(Files.getAttribute(local(), "unix:uid"))) {
      Files.delete(link);
      throw new NoSuchFileException(relative);
    }
    // A rename onto another name of the same file does nothing.
    Path lasting = held().resolve(UUID.nameUUIDFromBytes(relative.getBytes(UTF_8)) + ".held");
    Files.move(link, lasting, StandardCopyOption.ATOMIC_MOVE);
    Files.deleteIfExists(link);
    return lasting;
  }

  private Path held() {
    return root.resolve("held");
  }
}
