package io.weft.protocol.document;

import io.weft.api.FileRef;
import io.weft.protocol.Digests;
import io.weft.protocol.Zips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The files on this machine that a spec names. These calls block. */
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
    Path whole = file.toAbsolutePath().normalize();
    Path zip = packed.computeIfAbsent(whole, LocalFolder::pack);
    return described.computeIfAbsent(
        zip, first -> hash(zip).unpackedInto(String.valueOf(whole.getFileName())));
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

  /** All that have been described. */
  public Map<Path, FileRef> described() {
    return Collections.unmodifiableMap(described);
  }

  /** Removes the zips that were made of folders, which otherwise last until this JVM exits. */
  public void discard() {
    packed.values().forEach(zip -> zip.toFile().delete());
  }

  private static Path pack(Path folder) {
    try {
      Path zip = Files.createTempFile("weft-folder", ".zip");
      zip.toFile().deleteOnExit();
      Zips.pack(folder, List.of(""), zip);
      return zip;
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "cannot ship "
              + folder
              + ": "
              + IoErrors.describe(e)
              + "; a tar that you ship to be unpacked may hold links",
          e);
    }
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
    }
  }
}
