package io.weft.protocol.document;

import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Digests;
import io.weft.protocol.archive.JarManifests;
import io.weft.protocol.archive.Zips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Reads the files and variables that a spec names on the submitter's machine, and remembers the
 * files so that they can be uploaded. These calls block.
 */
public class LocalFolder implements SpecFormat.LocalFiles {
  private final Map<Path, FileRef> described = new LinkedHashMap<>();
  private final Map<Path, Path> packed = new HashMap<>();
  private final Path folder;

  /** Relative paths are resolved against {@code folder}. */
  public LocalFolder(Path folder) {
    this.folder = folder;
  }

  @Override
  public FileRef describe(String path) {
    Path file = folder.resolve(path);
    if (!Files.isDirectory(file)) {
      return described.computeIfAbsent(file, this::hash);
    }
    // Only the name comes from the normalised path: after a link, ".." leads elsewhere.
    String name = String.valueOf(file.toAbsolutePath().normalize().getFileName());
    Path zip = packed.computeIfAbsent(file, this::pack);
    return described.computeIfAbsent(zip, first -> hash(zip).unpackedInto(name));
  }

  @Override
  public List<FileRef> manifestLibraries(FileRef jar) {
    return pathOf(jar).map(JarManifests::libraries).orElse(List.of()).stream()
        .map(library -> describe(library.toAbsolutePath().toString()))
        .toList();
  }

  @Override
  public Optional<List<FileRef>> jarsIn(String path) {
    Path libraries = folder.resolve(path);
    if (!Files.isDirectory(libraries)) {
      return Optional.empty();
    }
    try (Stream<Path> files = Files.list(libraries)) {
      return Optional.of(
          files
              .map(file -> file.toAbsolutePath().toString())
              .filter(file -> file.endsWith(".jar"))
              .sorted()
              .map(this::describe)
              .toList());
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot list " + libraries + ": " + IoErrors.cause(e), e);
    }
  }

  @Override
  public String mainVerticle(FileRef jar) {
    return pathOf(jar)
        .map(file -> JarManifests.mainVerticle(file, jar.name()))
        .orElse(VerticleSpec.MAIN_VERTICLE);
  }

  @Override
  public int countItems(String path) {
    Path file = folder.resolve(path);
    describe(path);
    try {
      return ItemFile.read(file.toString(), file).size();
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read " + file + ": " + IoErrors.cause(e), e);
    }
  }

  @Override
  public String variable(String name) {
    String value = System.getenv(name);
    if (value == null) {
      throw new IllegalArgumentException("you have no variable " + name + "; export it first");
    }
    // Java puts this character in the place of bytes that it cannot decode.
    if (value.contains("\uFFFD")) {
      throw new IllegalArgumentException(
          "your variable " + name + " is not text in your locale; use UTF-8, or {file: PATH}");
    }
    return value;
  }

  @Override
  public String text(String path) {
    Path file =
        path.startsWith("~/") ? TextFiles.pathBeside(folder).apply(path) : folder.resolve(path);
    try {
      return TextFiles.decode(file.toString(), Documents.bytesOf(file));
    } catch (Refusal unreadable) {
      throw new IllegalArgumentException("cannot read " + unreadable.getMessage(), unreadable);
    }
  }

  /**
   * Returns every file that has been described, by its local path. A folder is there as its zip.
   */
  public Map<Path, FileRef> described() {
    return Collections.unmodifiableMap(described);
  }

  /** Returns the size of every file that has been described, by its hash. */
  public Map<String, Long> sizes() {
    Map<String, Long> sizes = new HashMap<>();
    described.forEach((path, file) -> sizes.put(file.sha256(), path.toFile().length()));
    return sizes;
  }

  /** Removes the zips that were made of folders, which otherwise last until this JVM exits. */
  public void discard() {
    packed.values().forEach(zip -> zip.toFile().delete());
  }

  private Path pack(Path folder) {
    try {
      Path zip = Files.createTempFile("weft-folder", ".zip");
      zip.toFile().deleteOnExit();
      pack(folder, zip);
      return zip;
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot ship " + folder + ": " + IoErrors.describe(e), e);
    }
  }

  protected void pack(Path source, Path zip) throws IOException {
    Zips.pack(source, List.of(""), zip);
  }

  protected FileRef hash(Path file) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new IllegalArgumentException(
          "cannot ship " + file + ": it is neither a plain file nor a folder");
    }
    try {
      return new FileRef(
          String.valueOf(file.getFileName()), Digests.sha256(file), Files.isExecutable(file));
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot ship " + file + ": " + IoErrors.cause(e), e);
    } catch (IllegalArgumentException badName) {
      throw new IllegalArgumentException(
          "cannot ship " + file + ": " + badName.getMessage(), badName);
    }
  }

  private Optional<Path> pathOf(FileRef jar) {
    return described.entrySet().stream()
        .filter(file -> file.getValue().sha256().equals(jar.sha256()))
        .findFirst()
        .map(Map.Entry::getKey);
  }
}
