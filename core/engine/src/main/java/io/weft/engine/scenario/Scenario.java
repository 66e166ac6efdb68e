package io.weft.engine.scenario;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.Setting;
import io.weft.protocol.Caller;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A cluster, its queue file, and apps that each ask once for containers that never end. */
public record Scenario(
    Supplier<QueueConfig> config, List<Resources> nodes, List<Scenario.Job> jobs) {
  private static final int MAX_NODES = 20_000;
  private static final int MAX_MEBIBYTES = 1 << 28;
  private static final int MAX_CPUS = 1_000_000;
  private static final int MAX_CONTAINERS = 1_000_000;

  /** One app. If the queue or the priority is null, the scheduler picks it. */
  public record Job(
      String name,
      Caller user,
      @Nullable String queue,
      @Nullable Integer priority,
      int containers,
      Resources size) {}

  /**
   * Reads a scenario. Its queue file is parsed only when the scenario runs, since a fault in that
   * file is one of the possible results.
   */
  public static Scenario of(String file, Value document) {
    Section all =
        document.section(
            "about", "scheduler", "config", "site", "nodes", "apps", "expected", "tolerance");
    String text = all.require("config").text();
    List<Setting> site = new ArrayList<>();
    all.at("site")
        .entries()
        .forEach(
            (name, value) ->
                site.add(
                    new Setting(
                        file, value.line(), name, value.isText() ? value.text() : "", List.of())));
    List<Resources> nodes = new ArrayList<>();
    for (Value item : all.at("nodes").items()) {
      Section group = item.section("count", "memoryMb", "vcores");
      nodes.addAll(
          Collections.nCopies(group.integer("count", 0, MAX_NODES - nodes.size(), 1), size(group)));
    }
    Map<String, Job> jobs = new LinkedHashMap<>();
    for (Value item : all.at("apps").items()) {
      Job job =
          item.check(
              () ->
                  job(
                      item.section(
                          "name",
                          "user",
                          "groups",
                          "queue",
                          "priority",
                          "containers",
                          "memoryMb",
                          "vcores")));
      if (jobs.put(job.name(), job) != null) {
        throw item.refusal("two apps are named '" + job.name() + "'");
      }
    }
    String scheduler = all.text("scheduler").orElse(QueueConfig.DEFAULT_SCHEDULER);
    return new Scenario(
        () -> {
          QueueConfig parsed = new QueueText(file + ", config", text, null, null).parse(scheduler);
          return new QueueConfig(parsed.scheduler(), parsed.root(), site, parsed.warnings());
        },
        nodes,
        List.copyOf(jobs.values()));
  }

  private static Job job(Section app) {
    return new Job(
        app.require("name").text(),
        new Caller(
            app.require("user").text(),
            app.at("groups").items().stream().map(Value::text).toList(),
            Caller.Role.USER),
        app.find("queue").map(Value::text).orElse(null),
        app.find("priority")
            .map(each -> each.integer(Integer.MIN_VALUE, Integer.MAX_VALUE))
            .orElse(null),
        app.require("containers").integer(0, MAX_CONTAINERS),
        size(app));
  }

  private static Resources size(Section section) {
    return Resources.of(
        section.require("memoryMb").integer(0, MAX_MEBIBYTES) * Sizes.MIB,
        section.require("vcores").integer(0, MAX_CPUS));
  }
}
