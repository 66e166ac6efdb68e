package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.nm.isolation.ProcessTable;
import io.weft.nm.sandbox.Sandbox;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.Grant;
import java.io.IOException;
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
    ImageLaunch image = ImageLaunch.of(context);
    if (image != null) {
      env.putAll(image.variables(workDir));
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

  static List<String> command(LaunchContext context, Map<String, String> env) throws LaunchFailure {
    ImageLaunch image = ImageLaunch.of(context);
    Placeholders placeholders = new Placeholders(env);
    return image == null
        ? placeholders.command(context.work().launch())
        : image.command(placeholders);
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
  static void requireRunnable(String program, Path folder, Map<String, String> env, Sandbox sandbox)
      throws IOException {
    String searchPath = env.getOrDefault("PATH", DEFAULT_PATH);
    requireEncodable(program);
    requireEncodable(searchPath);
    boolean exists = false;
    for (String place : program.contains("/") ? List.of("") : List.of(searchPath.split(":", -1))) {
      Path file = sandbox.find(folder.resolve(place).resolve(program)).orElse(null);
      if (file != null && Files.isRegularFile(file) && Files.isExecutable(file)) {
        return;
      }
      exists |= file != null;
    }
    if (exists) {
      throw new LaunchFailure(
          program + " is not an executable file; chmod +x it, or name its interpreter first");
    }
    throw new LaunchFailure(
        Exit.CODE_NOT_FOUND,
        "command not found: "
            + program
            + (sandbox.hasImage() ? hintInImage(program, folder, env) : hint(program, folder)));
  }

  private static String hintInImage(String program, Path folder, Map<String, String> env) {
    Path workDir = Path.of(requireNonNull(env.get(ProcessTable.MARKER)));
    if (program.contains(" ") || folder.equals(workDir)) {
      return " in its image" + hint(program, workDir);
    }
    return !program.startsWith("/") && Files.exists(workDir.resolve(program))
        ? " (its image starts it in " + folder + "; set the image's workdir to . for shipped files)"
        : " in its image";
  }

  private static String hint(String program, Path workDir) {
    if (program.contains(" ")) {
      return " (no shell is implied; use sh -c '...')";
    }
    if (Files.isSymbolicLink(workDir.resolve(program)) && program.contains("/")) {
      return " (it is a link to something that this node lacks)";
    }
    if (program.startsWith("/")) {
      return Files.exists(Path.of(program))
          ? " (the node has it, but not in the container's sandbox; ship it with --file)"
          : "";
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
