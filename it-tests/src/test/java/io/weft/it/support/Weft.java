package io.weft.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.nm.launch.ContainerRecovery;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A user with a fresh home and the built distribution. Afterwards it stops what it started, and
 * fails the test if a container's process is left.
 */
public final class Weft implements AfterEachCallback, AutoCloseable {
  public static final Path PROJECT = Path.of(System.getProperty("weft.project")).normalize();
  public static final Path DISTRIBUTION = PROJECT.resolve("verticles/cli/target/weft");
  public static final Path EXAMPLES = PROJECT.resolve("verticles/examples");

  /** A node's setting by which its containers can reach the test's files. */
  public static final String AS_TESTER =
      "users: {runAs: '" + System.getProperty("user.name") + "'}\n";

  /** Tests and their tasks meet through files, and a sandbox has a /tmp of its own. */
  private static final Path SHARED_WITH_TASKS = Path.of("/var/tmp");

  /** The variables of the commands that are started from now on. */
  public final Map<String, String> env = new HashMap<>();

  /** What the commands from now on are started through. */
  public final List<String> prefix = new ArrayList<>();

  /** The distribution that runs the commands from now on. */
  public Path distribution = DISTRIBUTION;

  private final Deque<Running> started = new ArrayDeque<>();
  private final List<Path> nodeFolders = new ArrayList<>();
  private final Path folder;

  /** Users' folders have spaces and accents too. */
  public Weft() {
    this("weft tést ");
  }

  public Weft(String folderPrefix) {
    try {
      folder = Files.createTempDirectory(SHARED_WITH_TASKS, folderPrefix).toRealPath();
      env.put("TMPDIR", Files.createDirectory(folder.resolve("tmp")).toString());
      env.put("WEFT_HOME", folder.resolve("home").toString());
      env.put("WEFT_JAVA_OPTS", System.getProperty("weft.javaOptions", ""));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A path in the user's working directory. */
  public Path path(String name) {
    return folder.resolve(name);
  }

  public Path write(String name, String content) {
    try {
      Files.createDirectories(path(name).getParent());
      return Files.writeString(path(name), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Shell code that waits until the test writes the file of this name, in which variables are
   * expanded.
   */
  public String awaitFile(String name) {
    return "until [ -e \"" + path(name) + "\" ]; do sleep 0.05; done";
  }

  public Running start(String... args) {
    return startBehind(prefix, args);
  }

  /** Starts {@code weft} through another command, such as one that enters a namespace. */
  public Running startBehind(List<String> wrapper, String... args) {
    List<String> command = new ArrayList<>(wrapper);
    command.add(distribution.resolve("bin/weft").toString());
    command.addAll(List.of(args));
    return exec(command.toArray(String[]::new));
  }

  /** Deploys one of the tests' own verticles, with options that are separated by spaces. */
  public Running deploy(String name, Class<?> verticle, String options, String... further) {
    writeTestsJar();
    String line =
        "deploy tests.jar --name " + name + " --verticle " + verticle.getName() + " " + options;
    return start(
        Stream.concat(Stream.of(line.split(" +")), Stream.of(further)).toArray(String[]::new));
  }

  /** Submits one of the tests' own masters, with further keys of its spec. Returns the app's id. */
  public String submitMaster(Class<?> master, String keys) {
    writeTestsJar();
    write(
        "master.yaml",
        "master: {jar: tests.jar, verticle: '" + master.getName() + "', " + keys + "}");
    return run("submit", "master.yaml").strip();
  }

  /** Runs a command that must succeed, and returns its standard output. */
  public String run(String... args) {
    return start(args).exitsWith(0).out();
  }

  public JsonNode json(String... args) {
    return Api.parse(run(args));
  }

  public synchronized Running exec(String... command) {
    Path stdout = write("output/" + started.size() + ".out", "");
    Path stderr = write("output/" + started.size() + ".err", "");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(stdout.toFile())
            .redirectError(stderr.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("WEFT_"));
    builder.environment().putAll(env);
    try {
      started.push(new Running(builder.start(), stdout, stderr));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return started.peek();
  }

  public Running startDev(String... options) {
    return start(
        Stream.concat(Stream.of("dev", "--port", "0"), Stream.of(options)).toArray(String[]::new));
  }

  /** Starts {@code weft dev}, and returns its API once it is ready. */
  public Api dev(String... options) {
    return apiOf(startDev(options), "home/dev/rm");
  }

  public Api apiOf(Running daemon, String dataDir) {
    String url = daemon.awaitReady();
    try {
      return new Api(url, Files.readString(path(dataDir).resolve("admin.token")).strip());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A NodeManager of a real cluster leaves its containers running, so the test has to end them. */
  public void stopContainersAfterwards(Path dataDir) {
    nodeFolders.add(dataDir);
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    close();
  }

  @Override
  public void close() throws IOException {
    for (Running running : started) {
      running.process().destroy();
      running.process().onExit().completeOnTimeout(null, 60, TimeUnit.SECONDS).join();
      running.process().destroyForcibly();
    }
    for (Path node : nodeFolders) {
      ContainerRecovery.shutDown(node, Duration.ZERO);
      for (Path link : List.of(node.resolve("work"), node.resolve("volumes"))) {
        if (Files.isSymbolicLink(link) && Files.exists(link)) {
          Disk.deleteTree(link.toRealPath());
        }
      }
    }
    try {
      Eventually.holds(
          () -> assertThat(Processes.workingIn(folder)).as("processes left behind").isEmpty());
      Eventually.holds(
          () ->
              assertThat(Processes.supervisorsOf(folder)).as("supervisors left behind").isEmpty());
      Eventually.holds(
          () -> assertThat(Processes.sandboxesOf(folder)).as("sandboxes left behind").isEmpty());
    } finally {
      Processes.workingIn(folder).forEach(ProcessHandle::destroyForcibly);
      Disk.deleteTree(folder);
    }
  }

  private void writeTestsJar() {
    if (Files.notExists(path("tests.jar"))) {
      Jars.write(path("tests.jar"), Jars.verticles());
    }
  }
}
