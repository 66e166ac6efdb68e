package io.weft.sdk.internal;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.archive.Zips;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The jar that a class was loaded from, or a temporary jar made from its folder. These calls block.
 */
public record CodeJar(Path path, boolean temporary) {
  public static CodeJar of(Class<?> type) throws IOException {
    Path source = locationOf(type);
    if (!Files.isDirectory(source)) {
      return new CodeJar(source, false);
    }
    Path jar = Files.createTempDirectory("weft-code").resolve("classes.jar");
    Zips.pack(source, List.of(""), jar);
    return new CodeJar(jar, true);
  }

  public static Path locationOf(Class<?> type) {
    return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
  }

  /** Removes the jar if it is temporary. Returns whether there was anything to remove. */
  public boolean discard() throws IOException {
    return temporary
        && Files.deleteIfExists(path)
        && Files.deleteIfExists(requireNonNull(path.getParent()));
  }
}
