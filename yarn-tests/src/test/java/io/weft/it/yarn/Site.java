package io.weft.it.yarn;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.Disk;
import io.weft.it.support.Eventually;
import io.weft.it.support.Hosts;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A user of Hadoop's programs, with two NodeManager processes in a network of their own. */
final class Site implements BeforeEachCallback, AfterEachCallback {
  static final Path ADD_ON = Weft.PROJECT.resolve("verticles/yarn-gateway/target/weft-yarn");
  static final Path FRAMEWORKS = Weft.PROJECT.resolve("yarn-tests/src/test/frameworks");
  private static final Duration PATIENCE = Duration.ofMinutes(6);

  /** Frameworks put paths into commands unquoted. */
  final Weft weft = new Weft("weft-yarn-");

  /** MapReduce's master, among others, listens on every address. */
  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    weft.prefix.addAll(new Hosts(weft, 1).on(0));
    weft.env.put("WEFT_YARN", ADD_ON.toString());
    Files.createDirectory(weft.path("gate"));
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    weft.close();
  }

  void start(int managers) {
    weft.startDev(
            "--yarn",
            "--processes",
            "--nodes",
            "2",
            "--rms",
            "" + managers,
            "--memory",
            "6g",
            "--cpus",
            "4")
        .awaitReady();
    weft.env.putAll(variablesOf(weft));
  }

  static Map<String, String> variablesOf(Weft weft) {
    return weft.run("yarn", "env")
        .lines()
        .map(line -> line.replaceAll("^export |'", "").split("=", 2))
        .collect(toMap(pair -> pair[0], pair -> pair[1]));
  }

  /** A JVM that has Hadoop, its configuration and the tests' jobs. */
  Running hadoop(String... arguments) {
    return java(hadoopClassPath(), arguments);
  }

  String hadoopClassPath() {
    return weft.path("home/hadoop") + ":" + jobs() + ":" + ADD_ON + "/*";
  }

  Running java(String classPath, String... arguments) {
    List<String> command = new ArrayList<>(weft.prefix);
    command.addAll(
        List.of(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Duser.home=" + weft.path(""),
            "-Djava.io.tmpdir=" + weft.path("tmp"),
            "-cp",
            classPath));
    command.addAll(List.of(arguments));
    return weft.exec(command.toArray(String[]::new));
  }

  /** Once its client has ended, the last app succeeds in Weft too. */
  void succeeds(Running client) {
    int status = client.finish(PATIENCE).process().exitValue();
    assertThat(status).as(() -> client + "\n" + weft.start("logs", "last").finish()).isZero();
    weft.run("wait", "last");
  }

  /** Fetches a framework's published jars, and returns their folder. */
  Path fetch(String framework) {
    Path jars =
        Weft.PROJECT.resolve("yarn-tests/target/frameworks").resolve(framework).resolve("jars");
    weft.exec(
            "mvn",
            "-B",
            "-q",
            "-f",
            FRAMEWORKS.resolve(framework).toString(),
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
            "-DincludeScope=runtime",
            "-DoutputDirectory=" + jars)
        .finish(PATIENCE)
        .exitsWith(0);
    return jars;
  }

  /** Makes a jar of a program that lies beside its framework's pom. */
  Path compile(String source, Path libraries) throws IOException {
    Path classes = Files.createDirectory(weft.path("classes"));
    String classPath = Disk.list(libraries).stream().map(Path::toString).collect(joining(":"));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-d",
                    classes.toString(),
                    "-cp",
                    classPath,
                    FRAMEWORKS.resolve(source).toString()))
        .isZero();
    return jar("program.jar", classes, ".");
  }

  /** Waits until a task stands at the gate, and returns its pid. */
  long awaitTask() {
    Eventually.holds(PATIENCE, () -> assertThat(weft.path("gate")).isNotEmptyDirectory());
    return Long.parseLong(weft.path("gate").toFile().list()[0]);
  }

  void openGate() {
    weft.write("gate/open", "");
  }

  /** The lines of a job's output, part after part. */
  List<String> output(String folder) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path part : Disk.list(weft.path(folder)).stream().sorted().toList()) {
      if (part.getFileName().toString().startsWith("part")) {
        lines.addAll(Files.readAllLines(part));
      }
    }
    return lines;
  }

  String url(String name) {
    return "file:" + weft.path(name);
  }

  private Path jobs() {
    return Files.exists(weft.path("jobs.jar"))
        ? weft.path("jobs.jar")
        : jar(
            "jobs.jar",
            Weft.PROJECT.resolve("yarn-tests/target/test-classes"),
            "io/weft/it/yarn/jobs");
  }

  private Path jar(String name, Path classes, String part) {
    weft.exec(
            Path.of(System.getProperty("java.home"), "bin/jar").toString(),
            "cf",
            name,
            "-C",
            classes.toString(),
            part)
        .exitsWith(0);
    return weft.path(name);
  }
}
