package io.weft.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.Network;
import io.weft.container.WarmupVerticle;
import io.weft.nm.jvm.JvmCommand;
import io.weft.nm.launch.VerticleLaunch;
import io.weft.sdk.internal.ClientSettings;
import io.weft.sdk.internal.CodeJar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Writes the class data sharing (CDS) archives for {@code weft warm-up}. It runs a job, both
 * daemons and a verticle in private clusters, and has their JVMs archive the classes that they
 * loaded. Later JVMs map the archives instead of reading jars. A JVM ignores an archive that does
 * not fit it.
 */
public final class CdsTraining {
  private static final String ARCHIVE_AT_EXIT = "-XX:ArchiveClassesAtExit=";
  private static final String LIST_CLASSES = "-XX:DumpLoadedClassList=";
  private static final long TIMEOUT_SECONDS = 120;

  private static final String MANAGER_SETTINGS =
      """
      cluster: warmup
      dataDir: rm
      minFreeDisk: 4MiB
      network: {httpPort: 0, busPort: 0, memberPort: %d, tls: true}
      """;
  private static final String NODE_SETTINGS =
      """
      cluster: warmup
      id: node
      dataDir: nm
      keyFile: rm/cluster.key
      resourceManagers: ["127.0.0.1:%d"]
      network: {tls: true}
      containers: {cgroups: false}
      health: {minFreeDisk: 4MiB}
      """;

  private final Teardown teardown;
  private final Path archives;

  /** Archives are written here and then renamed, because a JVM could crash on half an archive. */
  private final Path drafts;

  public CdsTraining(Teardown teardown) throws IOException {
    this.teardown = teardown;
    this.archives = Files.createDirectories(Installation.root().resolve("archives"));
    this.drafts = Files.createTempDirectory(archives, "drafts");
    teardown.add(() -> Disk.deleteTree(drafts));
  }

  /** Each step keeps one cpu busy, so two run at a time. More would need too much memory. */
  public void writeArchives() throws IOException, InterruptedException {
    listClasses();
    Process commandDump = startDump("command");
    Process daemonDump = startDump("daemon");
    awaitDump(commandDump, "command");
    awaitDump(daemonDump, "daemon");
    Process nodeDump = startDump("node");
    Path embedded = requireNonNull(EmbeddedCluster.start(false, teardown, fatal -> {}).getParent());
    deployVerticle(embedded, false);
    deployVerticle(embedded, true);
    awaitDump(nodeDump, "node");
    publish(JvmCommand.archiveName(false));
    publish(JvmCommand.archiveName(true));
  }

  /** Runs a job without a cluster and a job on two daemons, and lists the classes of each JVM. */
  private void listClasses() throws IOException, InterruptedException {
    int memberPort = Network.ANY_LOOPBACK_PORTS.checkPort("memberPort", 0);
    Process manager = startDaemon("rm", "daemon", MANAGER_SETTINGS.formatted(memberPort));
    // This job starts an embedded cluster, so the commands' archive serves 'weft dev' too.
    runJob("command");
    String url = awaitReady(manager);
    Process node = startDaemon("nm", "node", NODE_SETTINGS.formatted(memberPort));
    awaitReady(node);
    Files.writeString(
        drafts.resolve(ClientSettings.FILE), "url: " + url + "\ntokenFile: rm/admin.token\n");
    runJob("tls");
    for (Process daemon : List.of(node, manager)) {
      daemon.toHandle().destroy();
      awaitSuccess(daemon);
    }
    appendClasses(drafts.resolve("command.classes"), drafts.resolve("tls.classes"));
  }

  private void runJob(String list) throws IOException, InterruptedException {
    awaitSuccess(weft(drafts, LIST_CLASSES + list + ".classes", "run", "--", "echo", "warm-up"));
  }

  /**
   * From JDK 18 on, a list numbers its classes, and those of a custom class loader refer to others
   * by number. The second list's numbers would clash, so they go, and such classes with them.
   */
  private static void appendClasses(Path list, Path second) throws IOException {
    Set<String> lines = new LinkedHashSet<>(Files.readAllLines(list));
    Files.readAllLines(second).stream()
        .filter(line -> !line.contains(" source: "))
        .forEach(line -> lines.add(line.replaceFirst(" id: \\d+$", "")));
    Files.write(list, lines);
  }

  private Process startDaemon(String kind, String archive, String settings) throws IOException {
    Files.writeString(drafts.resolve(kind + ".yaml"), settings);
    return weft(
        drafts, LIST_CLASSES + archive + ".classes", "start", kind, "--config", kind + ".yaml");
  }

  private void deployVerticle(Path home, boolean tls) throws IOException, InterruptedException {
    awaitSuccess(
        weft(
            home,
            "",
            "deploy",
            CodeJar.locationOf(WarmupVerticle.class).toString(),
            "--verticle",
            WarmupVerticle.class.getName(),
            "--conf",
            VerticleLaunch.warmupConfig(tls),
            "--memory",
            "512MiB",
            "--jvm-option=" + ARCHIVE_AT_EXIT + drafts.resolve(JvmCommand.archiveName(tls))));
    awaitSuccess(weft(home, "", "kill", "last"));
  }

  /**
   * Dumps an archive from a list of classes. Unlike an archive that is written at exit, a dump can
   * hold picocli's old class files.
   */
  private Process startDump(String name) throws IOException {
    String options =
        "-Xshare:dump -XX:SharedClassListFile=%1$s.classes -XX:SharedArchiveFile=%1$s.jsa";
    return weft(drafts, options.formatted(name));
  }

  private void awaitDump(Process dump, String name) throws IOException, InterruptedException {
    awaitSuccess(dump);
    publish(name + ".jsa");
  }

  private void publish(String archive) throws IOException {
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

  /** Returns what follows {@code ready} on a daemon's first line. */
  private String awaitReady(Process daemon) throws IOException {
    String line = daemon.inputReader(UTF_8).readLine();
    if (line == null) {
      throw failure();
    }
    return line.substring(line.indexOf(' ') + 1);
  }

  private Refusal failure() throws IOException {
    return Refusal.failed(
        "the warm-up failed, and Weft works without it: " + Files.readString(log()).strip());
  }

  private void awaitSuccess(Process process) throws IOException, InterruptedException {
    if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
      throw failure();
    }
  }

  private Path log() {
    return drafts.resolve("log");
  }
}
