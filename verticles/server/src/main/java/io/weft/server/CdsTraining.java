package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.container.WarmupVerticle;
import io.weft.sdk.internal.CodeJar;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Runs a job, a ResourceManager and a verticle in private, and has their JVMs archive the classes
 * that they loaded. Later ones map those in place of reading jars. A JVM ignores an archive that
 * does not fit it.
 */
public final class CdsTraining {
  private static final String RECORD = "-XX:ArchiveClassesAtExit=";
  private static final String LIST = "-XX:DumpLoadedClassList=";
  private static final long PATIENCE_SECONDS = 120;

  private final Teardown teardown;
  private final Path archives;

  /** Beside the archives' places, so that each arrives whole: a JVM could crash on half of one. */
  private final Path drafts;

  public CdsTraining(Teardown teardown) throws IOException {
    this.teardown = teardown;
    this.archives = Files.createDirectories(Installation.root().resolve("archives"));
    this.drafts = Files.createTempDirectory(archives, "drafts");
    teardown.add(() -> Disk.deleteTree(drafts));
  }

  public void writeArchives() throws IOException, InterruptedException {
    // Its embedded cluster makes this one serve 'weft dev' too.
    finish(weft(drafts, LIST + "command.classes", "run", "--", "echo", "rehearsal"));
    archiveListed("command");
    Process manager = startManager();
    deployVerticle();
    try (BufferedReader output = manager.inputReader(UTF_8)) {
      output.readLine();
      manager.toHandle().destroy();
      finish(manager);
    }
    archiveListed("daemon");
    keep("verticle.jsa");
  }

  private Process startManager() throws IOException {
    Files.writeString(
        drafts.resolve("rm.yaml"),
        """
        cluster: rehearsal
        dataDir: rm
        network: {httpPort: 0, busPort: 0, memberPort: 0}
        """);
    return weft(drafts, LIST + "daemon.classes", "start", "rm", "--config", "rm.yaml");
  }

  private void deployVerticle() throws IOException, InterruptedException {
    Path home = requireNonNull(EmbeddedCluster.start(false, teardown, fatal -> {}).getParent());
    finish(
        weft(
            home,
            "",
            "deploy",
            CodeJar.locationOf(WarmupVerticle.class).toString(),
            "--verticle",
            WarmupVerticle.class.getName(),
            "--conf",
            "{\"a\": 1}",
            "--memory",
            "512MiB",
            "--jvm-option=" + RECORD + drafts.resolve("verticle.jsa")));
    finish(weft(home, "", "kill", "last"));
  }

  /** Unlike an archive that is written at exit, this one can hold picocli's old class files. */
  private void archiveListed(String name) throws IOException, InterruptedException {
    String options =
        "-Xshare:dump -XX:SharedClassListFile=%1$s.classes -XX:SharedArchiveFile=%1$s.jsa";
    finish(weft(drafts, options.formatted(name)));
    keep(name + ".jsa");
  }

  private void keep(String archive) throws IOException {
    if (Files.notExists(drafts.resolve(archive))) {
      throw Refusal.failed("this JVM cannot archive classes; Weft works without that");
    }
    Disk.commit(drafts.resolve(archive), archives.resolve(archive));
  }

  private Process weft(Path home, String jvmOptions, String... args) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(Installation.launcher().toString())
            .directory(drafts.toFile())
            .redirectError(ProcessBuilder.Redirect.appendTo(log().toFile()));
    builder.command().addAll(List.of(args));
    builder.environment().keySet().removeIf(name -> name.startsWith("WEFT_"));
    builder
        .environment()
        .putAll(Map.of("WEFT_HOME", home.toString(), "WEFT_JAVA_OPTS", jvmOptions));
    Process process = builder.start();
    teardown.add(process::destroyForcibly);
    return process;
  }

  private void finish(Process process) throws IOException, InterruptedException {
    if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
      throw Refusal.failed(
          "the rehearsal failed, and Weft works without it: " + Files.readString(log()).strip());
    }
  }

  private Path log() {
    return drafts.resolve("log");
  }
}
