package io.weft.nm.launch;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.nm.isolation.ProcessTable;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Grant;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Builds the variables and the command with which a container's process starts. */
public final class Environment {
  public static final String ITEM = "WEFT_ITEM";

  private static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";
  private static final boolean PASSES_UNICODE =
      "UTF-8".equalsIgnoreCase(System.getProperty("sun.jnu.encoding"));

  private Environment() {}

  static Map<String, String> of(LaunchContext context, Path workDir) throws LaunchFailure {
    Grant grant = context.grant();
    Launch launch = context.work().launch();
    Task task = context.work().task();
    Account account = context.owner().account();
    Map<String, String> env = new TreeMap<>();
    env.put("PATH", requireNonNullElse(System.getenv("PATH"), DEFAULT_PATH));
    env.put("LANG", locale());
    env.putAll(pathVariables(workDir));
    env.put("USER", account == null ? System.getProperty("user.name") : account.name());
    if (launch.verticle() != null) {
      // By default, each thread may get an arena of its own, which is seldom given back.
      env.put("MALLOC_ARENA_MAX", "2");
    }
    env.putAll(launch.env());
    env.putAll(context.variables());
    env.putAll(grant.variables());
    env.put("WEFT_APP_ID", grant.app().toString());
    env.put("WEFT_CONTAINER_ID", grant.id().toString());
    env.put("WEFT_NODE", grant.node());
    env.put("WEFT_TASK", task.name());
    env.put("WEFT_INDEX", Integer.toString(task.index()));
    env.put("WEFT_COUNT", Integer.toString(task.count()));
    env.put("WEFT_ATTEMPT", Integer.toString(task.attempt()));
    env.put(ProcessTable.MARKER, workDir.toString());
    InstanceSetup setup = context.setup();
    if (setup != null) {
      env.put("WEFT_VERSION", Integer.toString(task.version()));
      env.put("WEFT_FENCE", Long.toString(grant.id().number()));
      env.put("WEFT_HOST", setup.bindHost());
      setup
          .record()
          .endpoint()
          .ports()
          .forEach((name, port) -> env.put(Serving.variableFor(name), port.toString()));
    }
    return new Placeholders(env).env(launch);
  }

  static Map<String, String> pathVariables(Path workDir) {
    return Map.of(
        "HOME",
        workDir.toString(),
        "TMPDIR",
        NodeFolder.tempDirBeside(workDir).toString(),
        "PWD",
        workDir.toString(),
        ProcessTable.MARKER,
        workDir.toString());
  }

  static boolean differsByContainer(String name) {
    return name.startsWith("WEFT_") || List.of("HOME", "TMPDIR", "PWD").contains(name);
  }

  static List<String> command(Launch launch, Map<String, String> env) throws LaunchFailure {
    return new Placeholders(env).command(launch);
  }

  /**
   * Refuses a name that is not ASCII unless the locale is UTF-8. In another locale, Java would
   * silently turn an accent into a question mark.
   */
  public static void requireEncodable(String fileName) throws LaunchFailure {
    if (!PASSES_UNICODE && fileName.chars().anyMatch(character -> character > 127)) {
      throw new LaunchFailure(
          fileName + " is not ASCII, and the NodeManager's locale is not UTF-8");
    }
  }

  /**
   * Refuses a program that is missing or cannot run. Without this check, a missing command would
   * look like a process that chose to exit with 127.
   */
  static void requireRunnable(String program, Path workDir, Map<String, String> env)
      throws LaunchFailure {
    String searchPath = env.getOrDefault("PATH", DEFAULT_PATH);
    requireEncodable(program);
    requireEncodable(searchPath);
    Stream<Path> folders =
        program.contains("/")
            ? Stream.of(workDir)
            : Stream.of(searchPath.split(":", -1)).map(workDir::resolve);
    List<Path> found =
        folders.map(folder -> folder.resolve(program)).filter(Files::exists).toList();
    if (found.isEmpty()) {
      throw new LaunchFailure(
          Exit.CODE_NOT_FOUND, "command not found: " + program + hint(program, workDir));
    }
    if (found.stream().noneMatch(file -> Files.isRegularFile(file) && Files.isExecutable(file))) {
      throw new LaunchFailure(
          program + " is not an executable file; chmod +x it, or name its interpreter first");
    }
  }

  private static String hint(String program, Path workDir) {
    if (program.contains(" ")) {
      return " (no shell is implied; use sh -c '...')";
    }
    if (Files.isSymbolicLink(workDir.resolve(program)) && program.contains("/")) {
      return " (it is a link to something that this node lacks)";
    }
    if (Files.exists(workDir.resolve(program))) {
      return " (run a shipped file as ./" + program + ")";
    }
    return program.startsWith("./") ? " (ship a local file with --file)" : "";
  }

  /** The {@code weft} script sets {@code LC_ALL} where the host's locale is not UTF-8. */
  private static String locale() {
    return Stream.of("LC_ALL", "LANG")
        .map(System::getenv)
        .filter(value -> value != null && !value.isEmpty())
        .findFirst()
        .orElse("C.UTF-8");
  }
}
