package io.weft.cli;

import io.weft.api.Refusal;
import io.weft.cli.daemon.EmbeddedCluster;
import io.weft.cli.daemon.Installation;
import io.weft.cli.daemon.Teardown;
import io.weft.cluster.Disk;
import io.weft.container.Understudy;
import io.weft.sdk.internal.ClientSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Deploys a verticle on a private cluster, and has the JVMs archive the classes that they loaded.
 * Later ones map those in place of reading jars. A JVM ignores an archive that does not fit it.
 */
final class Rehearsal {
  private static final String RECORD = "-XX:ArchiveClassesAtExit=";
  private static final long PATIENCE_SECONDS = 120;

  private final Teardown teardown;

  Rehearsal(Teardown teardown) {
    this.teardown = teardown;
  }

  void writeArchives() throws IOException, InterruptedException {
    Path archives = Files.createDirectories(Installation.root().resolve("archives"));
    // Beside their places, so that each arrives whole: a JVM could crash on half of one.
    Path drafts = Files.createTempDirectory(archives, "drafts");
    teardown.add(() -> Disk.deleteTree(drafts));
    Path settings = EmbeddedCluster.start(false, teardown, fatal -> {});
    String jar =
        Disk.list(Installation.root().resolve("lib")).stream()
            .map(Path::toString)
            .filter(path -> path.matches(".*/weft-container-[^/]*"))
            .findFirst()
            .orElseThrow();

    weft(
        drafts,
        settings,
        RECORD + "command.jsa",
        "deploy",
        jar,
        "--verticle",
        Understudy.class.getName(),
        "--conf",
        "{\"a\": 1}",
        "--memory",
        "512MiB",
        "--jvm-option=" + RECORD + drafts.resolve("verticle.jsa"));
    weft(drafts, settings, "", "kill", "last");

    for (String name : List.of("command.jsa", "verticle.jsa")) {
      if (Files.notExists(drafts.resolve(name))) {
        throw Refusal.failed("this JVM cannot archive classes; Weft works without that");
      }
      Disk.commit(drafts.resolve(name), archives.resolve(name));
    }
  }

  private void weft(Path folder, Path settings, String jvmOption, String... args)
      throws IOException, InterruptedException {
    Path log = folder.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(Installation.launcher().toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.command().addAll(List.of(args));
    ClientSettings cluster = ClientSettings.read(settings);
    builder
        .environment()
        .putAll(
            Map.of(
                "WEFT_URL",
                cluster.urls().get(0).toString(),
                "WEFT_TOKEN",
                cluster.token(),
                "WEFT_JAVA_OPTS",
                jvmOption));
    Process process = builder.start();
    teardown.add(process::destroyForcibly);
    if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
      throw Refusal.failed(
          "the rehearsal failed, and Weft works without it: " + Files.readString(log).strip());
    }
  }
}
