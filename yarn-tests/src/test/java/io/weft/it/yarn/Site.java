package io.weft.it.yarn;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.Disk;
import io.weft.it.support.Eventually;
import io.weft.it.support.Framework;
import io.weft.it.support.Island;
import io.weft.it.support.Pids;
import io.weft.it.support.RealYarn;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A user of Hadoop's programs, in a network of their own. */
final class Site implements BeforeEachCallback, AfterEachCallback {
  static final Path ADD_ON = Weft.PROJECT.resolve("verticles/yarn-gateway/target/weft-yarn");

  private static final Duration PATIENCE = Duration.ofMinutes(6);

  final Island island = new Island();
  final Weft weft = island.weft;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    weft.env.put("WEFT_YARN", ADD_ON.toString());
    Files.createDirectory(weft.path("gate"));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    island.close();
  }

  void start(int managers) {
    startWith(
        "--processes", "--nodes", "2", "--rms", "" + managers, "--memory", "6g", "--cpus", "4");
  }

  void startWith(String... options) {
    weft.startDev(Stream.concat(Stream.of("--yarn"), Stream.of(options)).toArray(String[]::new))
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
    return island.java(classPath, arguments);
  }

  /** Once its client has ended, the last app succeeds in Weft too. */
  void succeeds(Running client) {
    int status = client.finish(PATIENCE).process().exitValue();
    assertThat(status).as(() -> client + "\n" + weft.start("logs", "last").finish()).isZero();
    weft.run("wait", "last");
  }

  void clientSucceeds(Running client) {
    client.finish(PATIENCE).exitsWith(0);
  }

  static Framework fetch(String framework) {
    return Framework.of("yarn-tests", framework);
  }

  /** Submits SparkSums with a single executor. Options come as {@code --conf} takes them. */
  Running sparkSums(String mode, String output, String... options) {
    Framework spark = fetch("spark");
    weft.write(spark.jars().resolveSibling("RELEASE").toString(), "");
    weft.env.putAll(
        Map.of(
            "SPARK_HOME",
            spark.jars().getParent().toString(),
            "SPARK_SCALA_VERSION",
            "2.13",
            "SPARK_LOCAL_IP",
            "127.0.0.1"));
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "org.apache.spark.deploy.SparkSubmit",
                "--master=yarn",
                "--deploy-mode=" + mode,
                "--num-executors=1",
                "--conf=spark.ui.enabled=false",
                "--class=SparkSums"));
    Stream.of(options).forEach(option -> arguments.add("--conf=" + option));
    arguments.addAll(
        List.of(spark.programs().toString(), url(output), weft.path("gate").toString()));
    return java(
        weft.path(RealYarn.CONF) + ":" + spark.jars() + "/*", arguments.toArray(String[]::new));
  }

  void hasSums(String output) throws IOException {
    assertThat(output(output))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 10)
                .mapToObj(digit -> digit + " " + (4_995_000 + 1000 * digit))
                .toList());
  }

  /** Waits until a task stands at the gate, and returns its pid on the host. */
  long awaitTask() {
    Eventually.holds(PATIENCE, () -> assertThat(weft.path("gate")).isNotEmptyDirectory());
    return Pids.onHost(weft.path("gate").toFile().list()[0]);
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
    if (Files.notExists(weft.path("jobs.jar"))) {
      String classes = Weft.PROJECT.resolve("yarn-tests/target/test-classes").toString();
      weft.exec(Framework.tool("jar"), "cf", "jobs.jar", "-C", classes, "io/weft/it/yarn/jobs")
          .exitsWith(0);
    }
    return weft.path("jobs.jar");
  }
}
