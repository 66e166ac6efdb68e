package io.weft.protocol.document;

import io.weft.api.FileRef;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The files on this machine that a spec names. These calls block. */
public class LocalFolder implements SpecFormat.LocalFiles {
  private final Map<Path, FileRef> described = new LinkedHashMap<>();
  private final Path folder;

  /** Relative paths are resolved against {@code folder}. */
  public LocalFolder(Path folder) {
    this.folder = folder;
  }

  @Override
  public FileRef describe(String path) {
    return described.computeIfAbsent(folder.resolve(path), this::hash);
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

  protected FileRef hash(Path file) {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      throw new IllegalArgumentException(
          "cannot ship " + file + ": it is not a plain file; pack a folder with tar first");
    }
    try {
      return new FileRef(
          String.valueOf(file.getFileName()), Digests.sha256(file), Files.isExecutable(file));
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot ship " + file + ": " + IoErrors.cause(e), e);
    }
  }
}
