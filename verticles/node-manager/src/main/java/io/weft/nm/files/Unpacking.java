package io.weft.nm.files;

import static java.util.Objects.requireNonNull;

import io.weft.api.Sizes;
import io.weft.cluster.Owners;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A folder that is being filled from an archive, and that nothing in the archive can lead out of.
 *
 * <p>Links are made last, so nothing is written through one. Each may climb only at its beginning,
 * from a real folder and no higher than the top, so no chain of them gets out either. Of a mode
 * only the right to run is kept.
 */
final class Unpacking {
  static final int MAX_PATH_LENGTH = 1000;

  private static final int MAX_ENTRIES = 200_000;
  private static final int MAX_LINKS = 20_000;
  private static final int BUFFER_BYTES = 1 << 16;

  private final Map<Path, Path> links = new LinkedHashMap<>();
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final Path top;
  private final long maxBytes;
  private long bytes;
  private int entries;

  Unpacking(Path top, long maxBytes) throws IOException {
    this.top = Files.createDirectory(top);
    this.maxBytes = maxBytes;
  }

  static void requireFewEntries(int count) throws IOException {
    if (count > MAX_ENTRIES) {
      throw new IOException("it has more than " + MAX_ENTRIES + " entries");
    }
  }

  void folder(String name) throws IOException {
    Files.createDirectories(place(name));
  }

  void file(String name, InputStream content, boolean executable) throws IOException {
    Path file = place(name);
    try (OutputStream out = Files.newOutputStream(file)) {
      for (int count = content.read(buffer); count >= 0; count = content.read(buffer)) {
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
    Owners.permit(file, executable ? "rwxr-xr-x" : "rw-r--r--");
  }

  /** A hard link becomes a copy. */
  void copy(String name, String original) throws IOException {
    Path source = inside(original);
    if (!Files.isRegularFile(source) || source.equals(inside(name))) {
      throw new IOException("'" + name + "' is a hard link to no earlier file");
    }
    try (InputStream content = Files.newInputStream(source)) {
      file(name, content, Files.isExecutable(source));
    }
  }

  void link(String name, String target) throws IOException {
    Path link = place(name);
    List<String> steps =
        Stream.of(target.split("/", -1))
            .filter(step -> !step.isEmpty() && !step.equals("."))
            .toList();
    int climbs = Collections.frequency(steps, "..");
    if (target.isEmpty()
        || target.startsWith("/")
        || target.length() > MAX_PATH_LENGTH
        || steps.lastIndexOf("..") >= climbs
        || climbs >= link.getNameCount() - top.getNameCount()) {
      throw new IOException("the link '" + name + "' could lead out of its folder");
    }
    if (links.put(link, Path.of(target)) == null && links.size() > MAX_LINKS) {
      throw new IOException("it has more than " + MAX_LINKS + " links");
    }
  }

  /** Returns the size of all its files. */
  long finish() throws IOException {
    for (Map.Entry<Path, Path> link : links.entrySet()) {
      Files.createSymbolicLink(link.getKey(), link.getValue());
    }
    return bytes;
  }

  /** The folders that a name implies count as entries too. */
  private Path place(String name) throws IOException {
    Path path = inside(name);
    Path parent = requireNonNull(path.getParent());
    for (Path missing = parent;
        Files.notExists(missing);
        missing = requireNonNull(missing.getParent())) {
      entries++;
    }
    requireFewEntries(++entries);
    Files.createDirectories(parent);
    return path;
  }

  private Path inside(String name) throws IOException {
    if (name.length() > MAX_PATH_LENGTH) {
      throw new IOException("a name is longer than " + MAX_PATH_LENGTH + " characters");
    }
    if (name.startsWith("/") || List.of(name.split("/", -1)).contains("..")) {
      throw new IOException("'" + name + "' could lie outside its folder");
    }
    return top.resolve(name).normalize();
  }
}
