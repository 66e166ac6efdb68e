package io.weft.yarn.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.api.node.LocalContainer;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What a node keeps for one app: the folder that its containers share, and the shuffle's files. */
record AppFolder(Path root) {
  private static final FileAttribute<?> PRIVATE =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  /** YARN's {@code LOCAL_DIRS}, which the app's user owns. */
  Path local() {
    return root.resolve("local");
  }

  /** The file with the payload that registers the job with the shuffle after a restart. */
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
   * Returns a hard link to one of the user's files, in a folder that the user cannot change. The
   * shuffle runs as root, and the user could otherwise replace the file, or a folder above it, with
   * a symbolic link between the check and the opening.
   */
  Path hold(String relative) throws IOException {
    Path file = local().resolve(relative).normalize();
    if (!file.startsWith(local())) {
      throw new NoSuchFileException(relative);
    }
    Path link = Files.createLink(held().resolve(UUID.randomUUID().toString()), file);
    if (!Files.isRegularFile(link, NOFOLLOW_LINKS)
        || !Files.getAttribute(link, "unix:uid", NOFOLLOW_LINKS)
            .equals(Files.getAttribute(local(), "unix:uid"))
        || !liesInLocal(link, local().relativize(file))) {
      Files.delete(link);
      throw new NoSuchFileException(relative);
    }
    // A rename onto another name of the same file does nothing.
    Path lasting = held().resolve(UUID.nameUUIDFromBytes(relative.getBytes(UTF_8)) + ".held");
    Files.move(link, lasting, StandardCopyOption.ATOMIC_MOVE);
    Files.deleteIfExists(link);
    return lasting;
  }

  /**
   * Whether a held file is the one at this path, with no link on the way. Where all containers have
   * one uid, a file's owner does not show that it is this app's.
   */
  private boolean liesInLocal(Path held, Path relative) {
    try (DirectoryStream<Path> local = Files.newDirectoryStream(local())) {
      return keyIn((SecureDirectoryStream<Path>) local, relative)
          .equals(Files.getAttribute(held, "fileKey"));
    } catch (IOException notPlainlyThere) {
      return false;
    }
  }

  private static Object keyIn(SecureDirectoryStream<Path> folder, Path relative)
      throws IOException {
    if (relative.getNameCount() == 1) {
      return folder
          .getFileAttributeView(relative, BasicFileAttributeView.class, NOFOLLOW_LINKS)
          .readAttributes()
          .fileKey();
    }
    try (SecureDirectoryStream<Path> below =
        folder.newDirectoryStream(relative.getName(0), NOFOLLOW_LINKS)) {
      return keyIn(below, relative.subpath(1, relative.getNameCount()));
    }
  }

  private Path held() {
    return root.resolve("held");
  }
}
