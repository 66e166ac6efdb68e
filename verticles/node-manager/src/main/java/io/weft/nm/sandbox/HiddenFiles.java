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

/**
 * Finds the files that hold the cluster's key or a token, and the daemons' data. {@code weft init}
 * writes every daemon's settings into one folder, so a node's neighbours count too.
 */
final class HiddenFiles {
  private static final List<String> PATH_KEYS = List.of("keyFile", "previousKeyFile", "tokenFile");
  private static final List<String> SECRET_KEYS = List.of("dataDir", "key", "token", "tokenFile");

  /** Weft or an operator may have made any of these a link to another disk. */
  private static final List<String> IN_DATA_DIR =
      List.of("", "work", "volumes", "containers", "logs", "cache", "apps");

  private HiddenFiles() {}

  /** This blocks. Some of the paths may not exist yet. */
  static List<Path> around(Path settingsFile) throws IOException {
    Path home = ClientSettings.home();
    List<Path> found = new ArrayList<>(List.of(home, home.resolve("dev")));
    found.addAll(namedBy(settingsFile));
    for (Path folder : List.of(requireNonNull(settingsFile.getParent()), home)) {
      found.add(folder.resolve(ClientSettings.FILE));
      for (Path file : Files.isReadable(folder) ? Disk.list(folder) : List.<Path>of()) {
        if (file.toString().matches("(?s).*\\.ya?ml") && Files.isRegularFile(file)) {
          found.addAll(namedBy(file));
        }
      }
    }
    return found.stream().distinct().toList();
  }

  /** A file of settings and the paths in it, or nothing if the file is something else. */
  private static List<Path> namedBy(Path file) {
    try {
      Map<String, Value> settings = Documents.read(file).entries();
      if (SECRET_KEYS.stream().noneMatch(settings::containsKey)) {
        return List.of();
      }
      List<Path> named = new ArrayList<>(List.of(file));
      settings.forEach(
          (key, value) -> {
            if (key.equals("dataDir")) {
              IN_DATA_DIR.forEach(
                  part -> named.add(value.as(TextFiles.pathBeside(file)).resolve(part)));
            } else if (PATH_KEYS.contains(key)) {
              named.add(value.as(TextFiles.pathBeside(file)));
            }
          });
      return named;
    } catch (Refusal noSettings) {
      return List.of();
    }
  }
}
