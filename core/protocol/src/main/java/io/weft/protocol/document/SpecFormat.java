package io.weft.protocol.document;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.TaskSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** The form of an app's spec, in a file and in the body of a submit alike. */
public final class SpecFormat {
  private SpecFormat() {}

  /**
   * Reads a spec.
   *
   * @param defaultName the app's name if the spec gives none
   * @param localFile describes a file that the spec names by its path, or throws {@link
   *     IllegalArgumentException}
   */
  public static AppSpec read(
      Value document, String defaultName, Function<String, FileRef> localFile) {
    Section app =
        document.section("version", "name", "queue", "priority", "tasks", "services", "master");
    app.find("version").ifPresent(version -> version.integer(1, 1));
    Optional<Value> unsupported = app.find("services").or(() -> app.find("master"));
    if (unsupported.isPresent()) {
      throw unsupported.get().refusal("this version of Weft runs only 'tasks'");
    }
    Value taskGroups = app.require("tasks");
    List<TaskSpec> tasks = new ArrayList<>();
    taskGroups.entries().forEach((name, task) -> tasks.add(task(name, task, localFile)));
    int priority = app.integer("priority", Integer.MIN_VALUE, Integer.MAX_VALUE, 0);
    // Tasks are checked on their own first, so that each fault is reported at its own line.
    taskGroups.check(() -> new AppSpec("app", null, 0, tasks));
    String name = app.text("name").orElse(defaultName);
    app.at("name").check(() -> new AppSpec(name, null, 0, tasks));
    return app.at("queue")
        .check(() -> new AppSpec(name, app.text("queue").orElse(null), priority, tasks));
  }

  /** Returns a tree whose JSON {@link #read} turns back into the same spec. */
  public static Map<String, Object> write(AppSpec spec) {
    Map<String, Object> tasks = new LinkedHashMap<>();
    spec.tasks().forEach(task -> tasks.put(task.name(), write(task)));
    Map<String, Object> app = new LinkedHashMap<>();
    app.put("version", 1);
    app.put("name", spec.name());
    Optional.ofNullable(spec.queue()).ifPresent(queue -> app.put("queue", queue));
    app.put("priority", spec.priority());
    app.put("tasks", tasks);
    return app;
  }

  private static Map<String, Object> write(TaskSpec task) {
    Launch launch = task.launch();
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("command", launch.command());
    tree.put("env", launch.env());
    tree.put("files", launch.files());
    tree.put("count", task.count());
    tree.put("memory", task.resources().memoryBytes());
    tree.put("cpus", task.resources().cpus());
    tree.put("cpuCap", launch.cpuCap());
    tree.put("resources", task.resources().counts());
    tree.put("retries", task.retries());
    Optional.ofNullable(launch.timeout())
        .ifPresent(timeout -> tree.put("timeout", Durations.format(timeout)));
    tree.put("after", task.after());
    return tree;
  }

  private static TaskSpec task(String name, Value value, Function<String, FileRef> localFile) {
    Section task =
        value.section(
            "command",
            "env",
            "files",
            "count",
            "memory",
            "cpus",
            "cpuCap",
            "resources",
            "retries",
            "timeout",
            "after");
    List<String> command = command(task.require("command"));
    Map<String, String> env = new TreeMap<>();
    task.at("env").entries().forEach((variable, text) -> env.put(variable, text.text()));
    List<FileRef> files =
        task.at("files").items().stream().map(file -> file(file, localFile)).toList();
    Duration timeout = task.get("timeout", Durations::parse).orElse(null);
    return value.check(
        () ->
            new TaskSpec(
                name,
                new Launch(command, env, files, timeout, task.flag("cpuCap", false)),
                task.integer("count", 1, Ask.MAX_COUNT, 1),
                task.resources(TaskSpec.DEFAULT_SIZE),
                task.integer("retries", 0, TaskSpec.MAX_RETRIES, 0),
                task.at("after").items().stream().map(earlier -> earlier.text().strip()).toList()));
  }

  private static List<String> command(Value command) {
    if (command.isText() && command.text().chars().anyMatch(Character::isWhitespace)) {
      throw command.refusal(
          "no shell is implied, so write a list, as in [echo, hi] or [sh, -c, \"echo hi\"]");
    }
    return command.items().stream().map(Value::text).toList();
  }

  private static FileRef file(Value file, Function<String, FileRef> localFile) {
    if (file.isText()) {
      return file.as(localFile);
    }
    Section upload = file.section("name", "sha256", "executable");
    return file.check(
        () ->
            new FileRef(
                upload.require("name").text(),
                upload.require("sha256").text(),
                upload.flag("executable", false)));
  }
}
