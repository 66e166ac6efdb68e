package io.weft.protocol.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.weft.api.Sizes;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Packs and unpacks uploaded folders, and tasks' outputs and checkpoints. A link is packed as a
 * link and never followed, and the same files always give the same bytes. These calls block.
 */
public final class Zips {
  /** The comment of an entry that is executable, since the JDK writes no file modes. */
  public static final String EXECUTABLE = "x";

  /** The comment of an entry whose content is a link's target. */
  private static final String LINK = "l";

  /** The zip's own comment is this prefix and the format's version. Version 1 had no comment. */
  private static final String MARK = "weft-files-";

  private static final String VERSION = "2";
  private static final int MAX_ENTRIES = 100_000;

  /** A zip's names are all in memory while it is written. */
  private static final long MAX_NAME_BYTES = 16 * Sizes.MIB;

  private static final LocalDateTime NO_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

  private Zips() {}

  /**
   * Packs files into a zip. Each path is a file or a folder below {@code base}, or is empty for all
   * of {@code base}.
   */
  public static void pack(Path base, List<String> paths, Path zip) throws IOException {
    try (OutputStream out = Files.newOutputStream(zip)) {
      pack(base, paths, out);
    }
  }

  /** As {@link #pack(Path, List, Path)}, into a stream. */
  public static void pack(Path base, List<String> paths, OutputStream zip) throws IOException {
    Path top = base.toRealPath();
    NavigableSet<Path> names = namesBelow(top, paths);
    try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(zip))) {
      out.setLevel(Deflater.BEST_SPEED);
      out.setComment(MARK + VERSION);
      for (Path name : names) {
        add(out, top, name, paths);
      }
    }
  }

  /** Whether a zip has the comment that {@link #pack} writes. */
  public static boolean isMarked(ZipFile zip) {
    return String.valueOf(zip.getComment()).startsWith(MARK);
  }

  /**
   * Unpacks the file or folder named {@code only}, or everything if that name is empty. Existing
   * files are never replaced.
   */
  public static void unpack(Path zip, String only, Unpacker into) throws IOException {
    try (ZipFile file = new ZipFile(zip.toFile())) {
      if (isMarked(file) && !file.getComment().equals(MARK + VERSION)) {
        throw new IOException("a later release has packed it, as " + file.getComment());
      }
      for (ZipEntry entry : Collections.list(file.entries())) {
        if (holds(only, Path.of(entry.getName()))) {
          extract(file, entry, into);
        }
      }
    }
  }

  /** Whether a name is {@code path} or lies below it. The empty path holds every name. */
  public static boolean holds(String path, Path name) {
    return path.isEmpty() || name.startsWith(path);
  }

  /**
   * Returns a path as text, and refuses a path that is not valid UTF-8. Java puts U+FFFD for bytes
   * that it cannot decode, and the text would then name another file.
   */
  public static String textOf(Path path) throws IOException {
    String text = path.toString();
    String problem = "the name '" + text + "' is not UTF-8 text";
    try {
      if (text.indexOf('\uFFFD') >= 0 && !Path.of(text).equals(path)) {
        throw new IOException(problem);
      }
      return text;
    } catch (InvalidPathException e) {
      throw new IOException(problem + ", or Java's locale is not UTF-8", e);
    }
  }

  private static NavigableSet<Path> namesBelow(Path top, List<String> paths) throws IOException {
    NavigableSet<Path> names = new TreeSet<>();
    long bytes = 0;
    for (String path : paths) {
      Path start = top.resolve(path);
      if (Files.isSymbolicLink(start) || !start.toRealPath().equals(start)) {
        throw new IOException(path + " is a link, or lies behind one");
      }
      try (Stream<Path> below = Files.walk(start)) {
        for (Iterator<Path> rest = below.iterator(); rest.hasNext(); ) {
          Path found = rest.next();
          Path name = top.relativize(found);
          if (!found.equals(top) && names.add(name)) {
            bytes += textOf(name).getBytes(UTF_8).length;
            requireWithinLimits(names.size(), bytes);
          }
        }
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
    }
    return names;
  }

  private static void requireWithinLimits(int names, long bytes) throws IOException {
    if (names > MAX_ENTRIES) {
      throw new IOException("there are more than " + MAX_ENTRIES + " files");
    }
    if (bytes > MAX_NAME_BYTES) {
      throw new IOException("the files' names take more than " + Sizes.format(MAX_NAME_BYTES));
    }
  }

  private static void add(ZipOutputStream out, Path top, Path name, List<String> packed)
      throws IOException {
    Path path = top.resolve(name);
    BasicFileAttributes kind =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (kind.isOther()) {
      throw new IOException(name + " is neither a plain file nor a folder nor a link");
    }
    ZipEntry entry = new ZipEntry(kind.isDirectory() ? name + "/" : name.toString());
    entry.setTimeLocal(NO_TIME);
    if (kind.isSymbolicLink()) {
      entry.setComment(LINK);
      out.putNextEntry(entry);
      out.write(targetOf(top, name, packed).getBytes(UTF_8));
    } else if (kind.isRegularFile()) {
      entry.setComment(Files.isExecutable(path) ? EXECUTABLE : null);
      out.putNextEntry(entry);
      try (InputStream in = Files.newInputStream(path, NOFOLLOW_LINKS)) {
        in.transferTo(out);
      }
    } else {
      out.putNextEntry(entry);
    }
  }

  /**
   * Returns a link's target. Refuses a link to a file in {@code top} that is not packed: such a
   * file is removed with the working directory, so the link would lead nowhere.
   */
  private static String targetOf(Path top, Path name, List<String> packed) throws IOException {
    Path link = top.resolve(name);
    String target = textOf(Files.readSymbolicLink(link));
    Path reached = link.resolveSibling(target).normalize();
    if (reached.startsWith(top)
        && packed.stream().noneMatch(path -> holds(path, top.relativize(reached)))) {
      throw new IOException(
          name + " is a link to " + target + ", which is not kept; copy it, or keep that too");
    }
    return target;
  }

  private static void extract(ZipFile file, ZipEntry entry, Unpacker into) throws IOException {
    try (InputStream in = file.getInputStream(entry)) {
      if (entry.isDirectory()) {
        into.folder(entry.getName());
      } else if (LINK.equals(entry.getComment())) {
        into.link(entry.getName(), new String(in.readNBytes(Unpacker.MAX_PATH_LENGTH + 1), UTF_8));
      } else {
        into.file(entry.getName(), in, EXECUTABLE.equals(entry.getComment()));
      }
    }
  }
}
