package io.weft.nm.process;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.FileRef;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.nm.isolation.ProcessTable;
import io.weft.protocol.Grant;
import io.weft.protocol.LogStream;
import io.weft.protocol.document.ItemFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prepares what a process starts with: its files, its logs and its environment. */
final class Workspace {
  private static final String DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";
  private static final boolean PASSES_UNICODE =
      "UTF-8".equalsIgnoreCase(System.getProperty("sun.jnu.encoding"));

  private static final String ITEM = "WEFT_ITEM";

  private Workspace() {}

  /** A copy and not a link, since a process may change its files. */
  static void copy(NodeFolder folder, ContainerId id, FileRef file) throws IOException {
    requireEncodable(Stream.of(file.name()));
    Path copy = Files.createDirectories(folder.workDir(id)).resolve(file.name());
    Files.copy(folder.cache().resolve(file.sha256()), copy);
    Files.setPosixFilePermissions(
        copy, PosixFilePermissions.fromString(file.executable() ? "rwxr-xr-x" : "rw-r--r--"));
    if (file.executable()) {
      Supervisor.awaitSpawnsInProgress();
    }
  }

  /** Returns the environment. */
  static Map<String, String> prepare(
      NodeFolder folder, Grant grant, Grant.Command work, @Nullable InstanceSetup setup)
      throws IOException {
    for (LogStream stream : LogStream.values()) {
      Files.write(folder.log(grant.id(), stream), new byte[0]);
    }
    Path workDir = Files.createDirectories(folder.workDir(grant.id()));
    Map<String, String> env = environment(workDir, grant, work);
    FileRef items = work.launch().taskFiles().items();
    if (items != null) {
      List<String> lines = ItemFile.read(items.name(), folder.cache().resolve(items.sha256()));
      if (work.task().index() >= lines.size()) {
        throw new LaunchFailure(
            Exit.CODE_CANNOT_RUN, items.name() + " has only " + lines.size() + " lines");
      }
      env.put(ITEM, lines.get(work.task().index()));
    }
    if (setup != null) {
      env.put("WEFT_VERSION", Integer.toString(work.task().version()));
      env.put("WEFT_FENCE", Long.toString(grant.id().number()));
      env.put("WEFT_HOST", setup.bindHost());
      setup
          .record()
          .endpoint()
          .ports()
          .forEach((name, port) -> env.put(Serving.variableFor(name), port.toString()));
    }
    if (work.launch().verticle() != null) {
      // By default, each thread may get an arena of its own, which is seldom given back.
      env.putIfAbsent("MALLOC_ARENA_MAX", "2");
    }
    return env;
  }

  /** Only a whole argument stands for the item, so that a line never becomes part of a script. */
  static List<String> command(Grant.Command work, Map<String, String> env) {
    return work.launch().command().stream()
        .map(
            argument ->
                argument.equals("${" + ITEM + "}") ? env.getOrDefault(ITEM, argument) : argument)
        .toList();
  }

  static void requireLaunchable(Path workDir, List<String> command, Map<String, String> env)
      throws LaunchFailure {
    requireEncodable(Stream.concat(command.stream(), env.values().stream()));
    requireRunnable(command.get(0), workDir, env.getOrDefault("PATH", DEFAULT_PATH));
  }

  private static Map<String, String> environment(Path workDir, Grant grant, Grant.Command work) {
    Map<String, String> env = new TreeMap<>();
    env.put("PATH", requireNonNullElse(System.getenv("PATH"), DEFAULT_PATH));
    env.put("LANG", requireNonNullElse(System.getenv("LANG"), "C.UTF-8"));
    env.put("HOME", workDir.toString());
    env.putAll(work.launch().env());
    Task task = work.task();
    env.put("WEFT_APP_ID", grant.app().toString());
    env.put("WEFT_CONTAINER_ID", grant.id().toString());
    env.put("WEFT_NODE", grant.node());
    env.put("WEFT_TASK", task.name());
    env.put("WEFT_INDEX", Integer.toString(task.index()));
    env.put("WEFT_COUNT", Integer.toString(task.count()));
    env.put("WEFT_ATTEMPT", Integer.toString(task.attempt()));
    env.put(ProcessTable.MARKER, workDir.toString());
    return env;
  }

  /** In another locale, Java would silently turn an accent into a question mark. */
  private static void requireEncodable(Stream<String> texts) throws LaunchFailure {
    if (!PASSES_UNICODE
        && texts.flatMapToInt(String::chars).anyMatch(character -> character > 127)) {
      throw new LaunchFailure(
          Exit.CODE_CANNOT_RUN, "its text is not ASCII, and the NodeManager's locale is not UTF-8");
    }
  }

  /** Left to the shell, a missing command would look like a process that chose to exit 127. */
  private static void requireRunnable(String program, Path workDir, String searchPath)
      throws LaunchFailure {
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
          Exit.CODE_CANNOT_RUN,
          program + " is not an executable file; chmod +x it, or name its interpreter first");
    }
  }

  private static String hint(String program, Path workDir) {
    if (program.contains(" ")) {
      return " (no shell is implied; use sh -c '...')";
    }
    if (Files.exists(workDir.resolve(program))) {
      return " (run a shipped file as ./" + program + ")";
    }
    return program.startsWith("./") ? " (ship a local file with --file)" : "";
  }
}
