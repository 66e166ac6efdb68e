package io.weft.protocol.document;

import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Schedule;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes an app's spec, which has the same form in a file and in the body of a submit.
 */
public final class SpecFormat {
  private static final String ONLY_LOCAL =
      "only 'weft submit' and WeftClient read this, on the machine where they run; in a request, give the value itself";

  private SpecFormat() {}

  /**
   * Resolves the files and variables that a spec names on its submitter's machine. Each method
   * throws {@link IllegalArgumentException} if it cannot resolve its argument.
   */
  public interface LocalFiles {
    FileRef describe(String path);

    /**
     * Returns the {@code Main-Verticle} of a jar, or {@link VerticleSpec#MAIN_VERTICLE} if the jar
     * cannot be read here.
     */
    default String mainVerticle(FileRef jar) {
      return VerticleSpec.MAIN_VERTICLE;
    }

    /** Returns the jars of a jar's {@code Class-Path}, if those can be read here. */
    default List<FileRef> manifestLibraries(FileRef jar) {
      return List.of();
    }

    /** Returns the jars of a folder by name, or nothing if the path is no folder here. */
    default Optional<List<FileRef>> jarsIn(String path) {
      return Optional.empty();
    }

    /** Returns the number of items in an {@link ItemFile}. */
    default int countItems(String path) {
      throw new IllegalArgumentException(
          "upload the file, name it as {name, sha256}, and give its 'count'");
    }

    /**
     * Returns one of the submitter's environment variables. A ResourceManager must never answer
     * with its own variables.
     */
    default String variable(String name) {
      throw new IllegalArgumentException(ONLY_LOCAL);
    }

    /**
     * Returns the content of a small file. A ResourceManager must never answer with its own files.
     */
    default String text(String path) {
      throw new IllegalArgumentException(ONLY_LOCAL);
    }
  }

  /** Reads a file. {@code defaultName} is the app's name if the spec gives none. */
  public static AppSpec read(Path file, String defaultName, LocalFiles local) {
    AppSpec spec = read(Documents.read(file), defaultName, local);
    return AppSpec.UNKNOWN_PLACE.equals(spec.namedAfter())
        ? spec.withNamedAfter(file.toAbsolutePath().normalize().toString())
        : spec;
  }

  /** Reads a document. {@code defaultName} is the app's name if the spec gives none. */
  public static AppSpec read(Value document, String defaultName, LocalFiles local) {
    Section app =
        document.section(
            "version",
            "name",
            "namedAfter",
            "group",
            "queue",
            "priority",
            "bus",
            "notify",
            "schedule",
            "failFast",
            "tasks",
            "services",
            "master");
    app.find("version").ifPresent(version -> version.integer(1, 1));
    Value work =
        app.find("master")
            .or(() -> app.find("services"))
            .or(() -> app.find("tasks"))
            .orElseThrow(() -> document.refusal("'tasks', 'services' or 'master' is missing"));
    CustomMaster master =
        app.find("master").map(each -> ServiceFormat.readMaster(each, local)).orElse(null);
    boolean failFast = app.flag("failFast", false);
    if (failFast && app.find("tasks").isEmpty()) {
      throw app.at("failFast").refusal("this key is for an app with 'tasks'");
    }
    List<TaskSpec> tasks = new ArrayList<>();
    app.at("tasks")
        .entries()
        .forEach((name, task) -> tasks.add(TaskFormat.read(name, task, failFast, local)));
    List<ServiceSpec> services = new ArrayList<>();
    app.at("services")
        .entries()
        .forEach((name, service) -> services.add(ServiceFormat.read(name, service, local)));
    Integer priority =
        app.find("priority")
            .map(each -> each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(null);
    String name = app.text("name").orElse(defaultName);
    String queue = app.text("queue").orElse(null);
    // The parts are added one by one, so that each fault is reported at its own line.
    work.check(() -> new AppSpec("app", null, null, tasks, services, null, master));
    AppSpec named =
        app.at("name")
            .check(() -> new AppSpec(name, null, priority, tasks, services, null, master));
    AppSpec queued = app.at("queue").check(() -> named.withQueue(queue));
    Schedule schedule = app.find("schedule").map(ScheduleFormat::read).orElse(null);
    AppSpec timed = app.at("schedule").check(() -> queued.withSchedule(schedule));
    AppSpec placed = app.at("namedAfter").check(() -> timed.withNamedAfter(namedAfter(app, timed)));
    AppSpec shared = app.at("group").check(() -> placed.withGroup(app.text("group").orElse(null)));
    AppSpec watched = shared.withWebhooks(NotifyFormat.readOfApp(app.at("notify"), local));
    return app.at("bus").check(() -> watched.withBus(app.text("bus").orElse(null)));
  }

  /**
   * Only services and schedules are found by name, so only they record that a name is a default.
   */
  private static @Nullable String namedAfter(Section app, AppSpec spec) {
    boolean isFoundByName = spec.hasServices() || spec.schedule() != null;
    return app.text("namedAfter")
        .orElse(isFoundByName && app.text("name").isEmpty() ? AppSpec.UNKNOWN_PLACE : null);
  }

  /** Reads a spec in which every file is an upload. */
  public static AppSpec readUploaded(Value document) {
    return readUploaded(document, List.of());
  }

  /** Reads a spec whose paths stand for attached uploads; see {@link Attachments}. */
  public static AppSpec readUploaded(Value document, List<FileRef> attached) {
    return readUploaded(document, attached, jar -> VerticleSpec.MAIN_VERTICLE);
  }

  /** As the method above, with a function that does the work of {@link LocalFiles#mainVerticle}. */
  public static AppSpec readUploaded(
      Value document, List<FileRef> attached, Function<FileRef, String> mainVerticles) {
    return read(document, "app", new Attachments(attached, mainVerticles));
  }

  /** Returns a tree whose JSON {@link #read} turns back into the same spec. */
  public static Map<String, Object> write(AppSpec spec) {
    Map<String, Object> work = new LinkedHashMap<>();
    spec.tasks().forEach(task -> work.put(task.name(), TaskFormat.write(task)));
    spec.services().forEach(service -> work.put(service.name(), ServiceFormat.write(service)));
    Map<String, Object> app = new LinkedHashMap<>();
    app.put("version", 1);
    app.put("name", spec.name());
    Optional.ofNullable(spec.namedAfter()).ifPresent(place -> app.put("namedAfter", place));
    Optional.ofNullable(spec.group()).ifPresent(group -> app.put("group", group));
    Optional.ofNullable(spec.queue()).ifPresent(queue -> app.put("queue", queue));
    Optional.ofNullable(spec.priority()).ifPresent(priority -> app.put("priority", priority));
    Optional.ofNullable(spec.bus()).ifPresent(bus -> app.put("bus", bus));
    Optional.ofNullable(spec.schedule())
        .ifPresent(schedule -> app.put("schedule", ScheduleFormat.write(schedule)));
    if (!spec.webhooks().isEmpty()) {
      app.put("notify", NotifyFormat.write(spec.webhooks()));
    }
    if (spec.master() == null) {
      app.put(spec.hasServices() ? "services" : "tasks", work);
    } else {
      app.put("master", ServiceFormat.write(spec.master()));
    }
    return app;
  }
}
