package io.weft.protocol.archive;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import io.weft.api.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;

/**
 * Writes an archive's entries into a folder, and never outside it. These calls block.
 *
 * <p>A link may have any target, but is never followed: an entry is refused unless each step of its
 * path is a real folder. So nothing outside the folder is written or read, as long as nobody else
 * changes the folder meanwhile. Of an entry's mode, only the right to execute is kept.
 */
public final class Unpacker {
  /** The longest path that Linux accepts. */
  public static final int MAX_PATH_LENGTH = 4095;

  private static final int MAX_ENTRIES = 200_000;
  private static final int BUFFER_BYTES = 1 << 16;

  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final Path top;
  private final long maxBytes;
  private final BooleanSupplier wanted;
  private Path lastFolder;
  private long bytes;
  private int entries;

  /**
   * Unpacks into {@code top}, which must exist. Once {@code wanted} returns false, writing a file
   * throws {@link CancellationException}.
   */
  public Unpacker(Path top, long maxBytes, BooleanSupplier wanted) {
    this.wanted = wanted;
    this.top = top.toAbsolutePath();
    this.maxBytes = maxBytes;
    this.lastFolder = this.top;
  }

  /** Unpacks into {@code top} with no limit on the size. */
  public Unpacker(Path top) {
    this(top, Long.MAX_VALUE, () -> true);
  }

  public static void requireFewEntries(int count) throws IOException {
    if (count > MAX_ENTRIES) {
      throw new IOException("it has more than " + MAX_ENTRIES + " entries");
    }
  }

  /** Creates a folder unless it exists, and returns its path. */
  public Path folder(String name) throws IOException {
    requireFewEntries(++entries);
    return createFolders(resolveInside(name), name);
  }

  /** Creates the parent folders of an entry, and returns the entry's path. */
  public Path place(String name) throws IOException {
    Path path = resolveInside(name);
    if (path.equals(top)) {
      throw new IOException("'" + name + "' names the folder itself");
    }
    createFolders(requireNonNull(path.getParent()), name);
    return path;
  }

  /** Removes an earlier file or link of this name, so that a later entry can take its place. */
  public void supersede(String name) throws IOException {
    Path path = place(name);
    if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
      Files.deleteIfExists(path);
    }
  }

  public void file(String name, InputStream content, boolean executable) throws IOException {
    Path file = newPath(name);
    try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE_NEW)) {
      for (int count = content.read(buffer); count >= 0; count = content.read(buffer)) {
        if (!wanted.getAsBoolean()) {
          throw new CancellationException("it was stopped");
        }
        bytes += count;
        if (bytes > maxBytes) {
          throw new IOException(
              "it unpacks to more than "
                  + Sizes.format(maxBytes)
                  + " (the node's 'files.maxSize')");
        }
        out.write(buffer, 0, count);
      }
    }
    Files.setPosixFilePermissions(
        file, PosixFilePermissions.fromString(executable ? "rwxr-xr-x" : "rw-r--r--"));
  }

  public void link(String name, String target) throws IOException {
    if (target.isEmpty() || target.length() > MAX_PATH_LENGTH) {
      throw new IOException("the link '" + name + "' has an empty or overlong target");
    }
    Files.createSymbolicLink(newPath(name), Path.of(target));
  }

  /** Unpacks a hard link, as a copy of an earlier entry. */
  public void copy(String name, String original) throws IOException {
    Path source = place(original);
    if (Files.isSymbolicLink(source)) {
      link(name, Files.readSymbolicLink(source).toString());
    } else if (Files.isRegularFile(source, NOFOLLOW_LINKS)) {
      try (InputStream content = Files.newInputStream(source, NOFOLLOW_LINKS)) {
        file(name, content, Files.isExecutable(source));
      }
    } else {
      throw new IOException("'" + name + "' is a hard link to no earlier file");
    }
  }

  /**
   * Returns the path for a new entry, and refuses one that exists. This also catches two names that
   * are the same to the disk, as they are on one that ignores letter case.
   */
  private Path newPath(String name) throws IOException {
    requireFewEntries(++entries);
    Path path = place(name);
    if (Files.exists(path, NOFOLLOW_LINKS)) {
      throw new IOException("'" + name + "' would replace something of the same name");
    }
    return path;
  }

  /**
   * Creates a folder and its parents, and refuses a step that is a link or a file. No folder is
   * ever removed, so the steps to {@code lastFolder} need no second check.
   */
  private Path createFolders(Path folder, String name) throws IOException {
    Path step = top;
    for (int depth = top.getNameCount(); depth < folder.getNameCount(); depth++) {
      step = step.resolve(folder.getName(depth));
      if (!lastFolder.startsWith(step) && !Files.isDirectory(step, NOFOLLOW_LINKS)) {
        if (Files.exists(step, NOFOLLOW_LINKS)) {
          throw new IOException(
              "'%s' needs the folder '%s', which is a %s"
                  .formatted(
                      name, top.relativize(step), Files.isSymbolicLink(step) ? "link" : "file"));
        }
        // A folder that a name only implies counts as an entry too.
        requireFewEntries(step.equals(resolveInside(name)) ? entries : ++entries);
        Files.createDirectory(step);
      }
    }
    lastFolder = folder;
    return folder;
  }

  private Path resolveInside(String name) throws IOException {
    if (name.length() > MAX_PATH_LENGTH) {
      throw new IOException("a name is longer than " + MAX_PATH_LENGTH + " characters");
    }
    if (name.startsWith("/") || List.of(name.split("/", -1)).contains("..")) {
      throw new IOException("'" + name + "' could lie outside its folder");
    }
    return top.resolve(Path.of(name).normalize());
  }
}
