package io.weft.nm.launch;

import io.weft.cluster.host.Programs;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.sandbox.SandboxSettings;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Jdk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Finds out which sandboxes a host allows, with the script that also launches containers. */
public final class SandboxTrial {
  private SandboxTrial() {}

  /** Installs the spawner in {@code folder}, and tries it. This blocks. */
  public static Sandboxes run(
      SandboxSettings settings, Path settingsFile, NodeFolder folder, Jdks jdks)
      throws IOException {
    Spawner.install(folder);
    return Sandboxes.open(
        settings,
        settingsFile,
        folder,
        runtime(jdks),
        sandbox -> {
          List<String> command =
              new ArrayList<>(
                  List.of(
                      Programs.named("perl"),
                      folder.spawnerScript().toString(),
                      "try",
                      sandbox.root().toString()));
          command.addAll(sandbox.command());
          Programs.require(command);
        });
  }

  private static List<Path> runtime(Jdks jdks) {
    return Stream.of(
            Stream.ofNullable(System.getProperty("weft.root")),
            Stream.ofNullable(System.getenv("WEFT_YARN")),
            jdks.usable().stream().map(Jdk::home),
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator)))
        .flatMap(paths -> paths)
        .filter(path -> !path.isBlank())
        .map(path -> Path.of(path).toAbsolutePath().normalize())
        .filter(Files::exists)
        .toList();
  }
}
