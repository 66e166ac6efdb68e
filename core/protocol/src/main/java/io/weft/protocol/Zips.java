package io.weft.protocol;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.LocalDateTime;
import java.util.Collections;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Packs and unpacks what tasks leave. No link is followed, and the same files always give the same
 * bytes. These calls block.
 */
public final class Zips {
  private static final int MAX_ENTRIES = 100_000;

  /** The comment that marks an entry, since the JDK writes no modes. */
  public static final String EXECUTABLE = "x";

  private static final LocalDateTime NO_TIME = LocalDateTime.of(2000, 1, 1, 0, 0);

  private Zips() {}

  /** Each path is a file or a folder below {@code base}, or empty for all of it. */
  public static void pack(Path base, List<String> paths, Path zip) throws IOException {
    NavigableSet<Path> all = new TreeSet<>();
    for (String path : paths) {
      Path top = base.toRealPath().resolve(path);
      if (!top.toRealPath().equals(top)) {
        throw new IOException(path + " is a link, or lies behind one");
      }
      try (Stream<Path> below = Files.walk(top)) {
        below.limit(MAX_ENTRIES + 1).forEach(all::add);
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
      if (all.size() > MAX_ENTRIES) {
        throw new IOException("there are more than " + MAX_ENTRIES + " files");
      }
    }
    all.remove(base.toRealPath());
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(zip)))) {
      out.setLevel(Deflater.BEST_SPEED);
      for (Path path : all) {
        add(out, path, base.toRealPath().relativize(path).toString());
      }
    }
  }

  /** Takes {@code only} one file or folder, or all if that is empty. It replaces what is there. */
  public static void unpack(Path zip, String only, Path folder) throws IOException {
    Path top = Files.createDirectories(folder).toAbsolutePath().normalize();
    try (ZipFile file = new ZipFile(zip.toFile())) {
      for (ZipEntry entry : Collections.list(file.entries())) {
        Path target = top.resolve(entry.getName()).normalize();
        if (!target.startsWith(top)) {
          throw new IOException("'" + entry.getName() + "' would leave its folder");
        }
        if (target.startsWith(top.resolve(only))) {
          extract(file, entry, target);
        }
      }
    }
  }

  private static void add(ZipOutputStream out, Path path, String name) throws IOException {
    BasicFileAttributes kind =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (!kind.isDirectory() && !kind.isRegularFile()) {
      throw new IOException(name + " is neither a plain file nor a folder");
    }
    ZipEntry entry = new ZipEntry(kind.isDirectory() ? name + "/" : name);
    entry.setTimeLocal(NO_TIME);
    entry.setComment(kind.isRegularFile() && Files.isExecutable(path) ? EXECUTABLE : null);
    out.putNextEntry(entry);
    if (kind.isRegularFile()) {
      try (InputStream in = Files.newInputStream(path, NOFOLLOW_LINKS)) {
        in.transferTo(out);
      }
    }
  }

  private static void extract(ZipFile file, ZipEntry entry, Path target) throws IOException {
    if (entry.isDirectory()) {
      Files.createDirectories(target);
      return;
    }
    Files.createDirectories(requireNonNull(target.getParent()));
    try (InputStream in = file.getInputStream(entry)) {
      Files.copy(in, target, StandardCopyOption.REPLACE_EXISTING);
    }
    if (EXECUTABLE.equals(entry.getComment())) {
      Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rwxr-xr-x"));
    }
  }
}
