package io.weft.protocol.document;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Durations;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        document.section(
            "version", "name", "queue", "priority", "bus", "tasks", "services", "master");
    app.find("version").ifPresent(version -> version.integer(1, 1));
    if (app.find("master").isPresent()) {
      throw app.at("master").refusal("this version of Weft runs only 'tasks' and 'services'");
    }
    Value work =
        app.find("services")
            .or(() -> app.find("tasks"))
            .orElseThrow(() -> document.refusal("'tasks' or 'services' is missing"));
    List<TaskSpec> tasks = new ArrayList<>();
    app.at("tasks").entries().forEach((name, task) -> tasks.add(task(name, task, localFile)));
    List<ServiceSpec> services = new ArrayList<>();
    app.at("services")
        .entries()
        .forEach((name, service) -> services.add(ServiceFormat.read(name, service, localFile)));
    Integer priority =
        app.find("priority")
            .map(each -> each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(null);
    String name = app.text("name").orElse(defaultName);
    String queue = app.text("queue").orElse(null);
    // The parts are added one by one, so that each fault is reported at its own line.
    work.check(() -> new AppSpec("app", null, 0, tasks, services, null));
    app.at("name").check(() -> new AppSpec(name, null, 0, tasks, services, null));
    app.at("queue").check(() -> new AppSpec(name, queue, 0, tasks, services, null));
    return app.at("bus")
        .check(
            () ->
                new AppSpec(name, queue, priority, tasks, services, app.text("bus").orElse(null)));
  }

  /** Reads a spec as the HTTP API has it, in which every file is an upload. */
  public static AppSpec readUploaded(Value document) {
    return read(
        document,
        "app",
        path -> {
          throw new IllegalArgumentException(
              "upload the file to /api/v1/blobs, and name it as {name, sha256}");
        });
  }

  /** Returns a tree whose JSON {@link #read} turns back into the same spec. */
  public static Map<String, Object> write(AppSpec spec) {
    Map<String, Object> work = new LinkedHashMap<>();
    spec.tasks().forEach(task -> work.put(task.name(), write(task)));
    spec.services().forEach(service -> work.put(service.name(), ServiceFormat.write(service)));
    Map<String, Object> app = new LinkedHashMap<>();
    app.put("version", 1);
    app.put("name", spec.name());
    Optional.ofNullable(spec.queue()).ifPresent(queue -> app.put("queue", queue));
    Optional.ofNullable(spec.priority()).ifPresent(priority -> app.put("priority", priority));
    Optional.ofNullable(spec.bus()).ifPresent(bus -> app.put("bus", bus));
    app.put(spec.hasServices() ? "services" : "tasks", work);
    return app;
  }

  private static Map<String, Object> write(TaskSpec task) {
    Map<String, Object> tree =
        LaunchFormat.write(task.launch(), task.resources(), task.placement());
    tree.put("count", task.count());
    tree.put("retries", task.retries());
    Optional.ofNullable(task.launch().timeout())
        .ifPresent(timeout -> tree.put("timeout", Durations.format(timeout)));
    tree.put("after", task.after());
    tree.put("gang", task.placement().gang());
    return tree;
  }

  private static TaskSpec task(String name, Value value, Function<String, FileRef> localFile) {
    Section task = LaunchFormat.section(value, "count", "retries", "timeout", "after", "gang");
    List<String> command = LaunchFormat.command(task.require("command"));
    Map<String, String> env = LaunchFormat.env(task);
    List<FileRef> files = LaunchFormat.files(task.at("files"), localFile);
    Duration timeout = task.get("timeout", Durations::parse).orElse(null);
    return value.check(
        () ->
            new TaskSpec(
                name,
                new Launch(command, env, files, timeout, task.flag("cpuCap", false)),
                task.integer("count", 1, Ask.MAX_COUNT, 1),
                task.resources(TaskSpec.DEFAULT_SIZE),
                task.integer("retries", 0, TaskSpec.MAX_RETRIES, 0),
                task.at("after").items().stream().map(earlier -> earlier.text().strip()).toList(),
                LaunchFormat.placement(task).withGang(task.flag("gang", false))));
  }
}
