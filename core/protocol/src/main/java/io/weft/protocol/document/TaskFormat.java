package io.weft.protocol.document;

import io.weft.api.Ask;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.Input;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Stdin;
import io.weft.api.TaskFiles;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads and writes one group of tasks in a spec. */
final class TaskFormat {
  private TaskFormat() {}

  /** Reads a group. {@code failFast} is the app's setting, which is the group's default. */
  static TaskSpec read(String name, Value value, boolean failFast, SpecFormat.LocalFiles local) {
    Section task =
        LaunchFormat.section(
            value,
            "count",
            "each",
            "retries",
            "retryOn",
            "retryDelay",
            "timeout",
            "after",
            "when",
            "gang",
            "inputs",
            "outputs",
            "checkpoint",
            "stdin",
            "maxParallel",
            "maxFailures",
            "failFast",
            "speculate");
    Launch program = LaunchFormat.program(value, task, local);
    if (task.find("each").isPresent()) {
      task.at("command").check(() -> ScriptArguments.requireNoPastedItem(program.knownArguments()));
    }
    Map<String, String> env = LaunchFormat.env(task, local);
    List<FileRef> files = LaunchFormat.files(task.at("files"), local::describe);
    Duration timeout = task.get("timeout", Durations::parse).orElse(null);
    Placement placement = LaunchFormat.placement(task).withGang(task.flag("gang", false));
    int retries = task.integer("retries", 0, TaskSpec.MAX_RETRIES, 0);
    if (retries == 0 && !texts(task, "retryOn").isEmpty()) {
      throw task.at("retryOn").refusal("this needs 'retries' too");
    }
    if (retries == 0 && task.find("retryDelay").isPresent()) {
      throw task.at("retryDelay").refusal("this needs 'retries' too");
    }
    if (task.get("when", When::parse).filter(When::followsFailure).isPresent()
        && texts(task, "after").isEmpty()
        && texts(task, "inputs").isEmpty()) {
      throw task.at("when").refusal("this needs 'after' too");
    }
    return value.check(
        () ->
            new TaskSpec(
                name,
                LaunchFormat.completed(
                        program
                            .withFiles(files)
                            .withEnv(env)
                            .withTimeout(timeout)
                            .withStdin(task.get("stdin", Stdin::parse).orElse(null))
                            .withCpuCap(task.flag("cpuCap", false)),
                        task,
                        local)
                    .withTaskFiles(taskFiles(task, local)),
                count(task, local),
                task.resources(TaskSpec.DEFAULT_SIZE),
                retries,
                texts(task, "after"),
                placement,
                rules(task, failFast || placement.gang())));
  }

  static Map<String, Object> write(TaskSpec task) {
    Map<String, Object> tree =
        LaunchFormat.write(task.launch(), task.resources(), task.placement());
    TaskFiles files = task.launch().taskFiles();
    tree.put("count", task.count());
    Optional.ofNullable(files.each()).ifPresent(items -> tree.put("each", FileFormat.write(items)));
    tree.put("retries", task.retries());
    tree.put("retryOn", task.rules().retryOn());
    Optional.ofNullable(task.rules().retryDelay())
        .filter(pause -> task.retries() > 0)
        .ifPresent(pause -> tree.put("retryDelay", Durations.format(pause)));
    Optional.ofNullable(task.launch().timeout())
        .ifPresent(timeout -> tree.put("timeout", Durations.format(timeout)));
    tree.put("after", task.after());
    if (task.rules().when().followsFailure()) {
      tree.put("when", task.rules().when().toString());
    }
    tree.put("gang", task.placement().gang());
    tree.put("inputs", files.inputs().stream().map(Input::toString).toList());
    tree.put("outputs", files.outputs());
    Optional.ofNullable(files.checkpoint()).ifPresent(path -> tree.put("checkpoint", path));
    Optional.ofNullable(task.launch().stdin())
        .ifPresent(kind -> tree.put("stdin", kind.toString()));
    tree.put("maxParallel", task.rules().maxParallel());
    tree.put("maxFailures", task.rules().maxFailures());
    tree.put("speculate", task.rules().speculate());
    return tree;
  }

  private static int count(Section task, SpecFormat.LocalFiles local) {
    Value each = task.find("each").orElse(null);
    if (each == null) {
      return task.integer("count", 1, Ask.MAX_COUNT, 1);
    }
    if (!each.isText()) {
      return task.require("count").integer(1, Ask.MAX_COUNT);
    }
    int lines = each.as(local::countItems);
    return task.integer("count", 1, lines, lines);
  }

  private static TaskFiles taskFiles(Section task, SpecFormat.LocalFiles local) {
    List<Input> inputs =
        task.at("inputs").items().stream().map(input -> input.as(Input::parse)).toList();
    FileRef items =
        task.find("each").map(each -> FileFormat.read(each, local::describe)).orElse(null);
    List<String> outputs =
        task.at("outputs")
            .check(() -> new TaskFiles(List.of(), texts(task, "outputs"), null, null))
            .outputs();
    return task.at("checkpoint")
        .check(() -> new TaskFiles(inputs, outputs, task.text("checkpoint").orElse(null), items));
  }

  private static TaskRules rules(Section task, boolean failsFastByDefault) {
    int maxParallel = task.integer("maxParallel", 1, Ask.MAX_COUNT, Ask.MAX_COUNT);
    int maxFailures =
        task.integer(
            "maxFailures",
            0,
            Ask.MAX_COUNT,
            task.flag("failFast", failsFastByDefault) ? 0 : Ask.MAX_COUNT);
    if (maxFailures > 0 && task.flag("failFast", false)) {
      throw task.at("maxFailures").refusal("'failFast' allows none; give one of the two");
    }
    TaskRules rules =
        task.at("retryOn")
            .check(
                () ->
                    new TaskRules(
                        maxParallel,
                        maxFailures,
                        texts(task, "retryOn"),
                        task.flag("speculate", false)));
    return task.get("retryDelay", text -> rules.withRetryDelay(Durations.parse(text)))
        .orElse(rules)
        .withWhen(task.get("when", When::parse).orElse(When.SUCCEEDED));
  }

  private static List<String> texts(Section task, String key) {
    return task.at(key).items().stream().map(item -> item.text().strip()).toList();
  }
}
