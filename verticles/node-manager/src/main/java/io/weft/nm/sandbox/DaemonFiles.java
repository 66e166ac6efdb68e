package io.weft.nm.sandbox;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import io.weft.sdk.internal.ClientSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Finds the files that hold the cluster's key or a token, and the daemons' data. {@code weft init}
 * writes every daemon's settings into one folder, so a node's neighbours count too.
 */
final class DaemonFiles {
  private static final List<String> PATH_KEYS = List.of("dataDir", "keyFile", "previousKeyFile");
  private static final List<String> SECRET_KEYS = List.of("key", "keyFile", "token");

  private DaemonFiles() {}

  /** This blocks. Some of the paths may not exist yet. */
  static List<Path> around(Path settingsFile) throws IOException {
    Path folder = requireNonNull(settingsFile.getParent());
    List<Path> found =
        new ArrayList<>(List.of(ClientSettings.home(), folder.resolve(ClientSettings.FILE)));
    found.addAll(namedBy(settingsFile));
    for (Path file : Files.isReadable(folder) ? Disk.list(folder) : List.<Path>of()) {
      if (file.toString().matches("(?s).*\\.ya?ml")
          && Files.isRegularFile(file)
          && !file.equals(settingsFile)) {
        found.addAll(namedBy(file));
      }
    }
    return found;
  }

  /** A file of settings and the paths in it, or nothing if the file is something else. */
  private static List<Path> namedBy(Path file) {
    try {
      Map<String, Value> settings = Documents.read(file).entries();
      if (!settings.containsKey("dataDir")
          && SECRET_KEYS.stream().noneMatch(settings::containsKey)) {
        return List.of();
      }
      return Stream.concat(
              Stream.of(file),
              PATH_KEYS.stream()
                  .map(settings::get)
                  .filter(Objects::nonNull)
                  .map(path -> path.as(TextFiles.pathBeside(file))))
          .toList();
    } catch (Refusal noSettings) {
      return List.of();
    }
  }
}
