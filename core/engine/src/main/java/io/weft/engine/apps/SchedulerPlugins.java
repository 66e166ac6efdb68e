package io.weft.engine.apps;

import io.weft.api.Refusal;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Setting;
import io.weft.engine.scheduling.GuardedPolicy;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.QueueFileReport;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The installed scheduler plugins. This class alone turns a queue file into a policy. */
public final class SchedulerPlugins {
  private static final int MAX_WARNINGS = 200;

  /** A queue file that a plugin has read. */
  public record Loaded(GuardedPolicy policy, QueueFileReport report) {}

  private final List<SchedulerPlugin> plugins;
  private final Loaded configured;
  private final QueueConfig configuredFile;

  /**
   * {@code configured} is in force until a queue file is applied. Throws a {@link Refusal} if it is
   * invalid.
   */
  public SchedulerPlugins(List<SchedulerPlugin> plugins, QueueConfig configured) {
    this.plugins = List.copyOf(plugins);
    this.configured = load(configured);
    this.configuredFile = configured;
  }

  /** Uses a fixed policy and no plugins, so no queue file can be applied. */
  public SchedulerPlugins(SchedulingPolicy policy) {
    this.plugins = List.of();
    this.configuredFile = QueueConfig.empty("built-in", 1, "built-in");
    this.configured =
        new Loaded(
            new GuardedPolicy(policy),
            new QueueFileReport("built-in", List.of(QueueInfo.ROOT), List.of()));
  }

  public Loaded configured() {
    return configured;
  }

  QueueConfig configuredFile() {
    return configuredFile;
  }

  Loaded load(QueueConfig config) {
    SchedulerPlugin plugin = pluginFor(config);
    ParsedFile file = new ParsedFile(config, new ArrayList<>(config.warnings()));
    if (config.scheduler() != null && !config.site().isEmpty()) {
      file.warn(
          config.site().get(0),
          "these properties go with Hadoop's XML files, and are ignored for YAML");
    }
    GuardedPolicy policy =
        new GuardedPolicy(
            GuardedPolicy.orRefuse(
                "read " + config.root().source(), () -> plugin.createPolicy(file)));
    List<String> queues =
        Stream.concat(
                Stream.of(QueueInfo.ROOT), policy.queues().stream().flatMap(QueuePaths::upwards))
            .distinct()
            .sorted()
            .toList();
    return new Loaded(
        policy, new QueueFileReport(plugin.name(), queues, List.copyOf(file.warnings())));
  }

  private SchedulerPlugin pluginFor(QueueConfig config) {
    Setting named = config.scheduler();
    if (named != null) {
      return plugins.stream()
          .filter(plugin -> plugin.name().equalsIgnoreCase(named.value()))
          .findFirst()
          .orElseThrow(
              () ->
                  named.refusal(
                      "no plugin is named '"
                          + named.value()
                          + "'; there are "
                          + plugins.stream().map(SchedulerPlugin::name).sorted().toList()));
    }
    Setting root = config.root();
    return plugins.stream()
        .filter(plugin -> plugin.rootElement().filter(root::is).isPresent())
        .findFirst()
        .orElseThrow(
            () ->
                root.refusal(
                    "no plugin reads a file with this root element; they read "
                        + plugins.stream()
                            .flatMap(plugin -> plugin.rootElement().stream())
                            .sorted()
                            .toList()));
  }

  private record ParsedFile(QueueConfig config, List<String> warnings) implements QueueFile {
    @Override
    public Setting root() {
      return config.root();
    }

    @Override
    public boolean isXml() {
      return config.scheduler() == null;
    }

    @Override
    public List<Setting> site() {
      return config.site();
    }

    @Override
    public Setting parseJson(Setting holder) {
      // The blank lines make the line numbers those of the whole file.
      return QueueText.parseYaml(holder.source(), "\n".repeat(holder.line() - 1) + holder.text());
    }

    @Override
    public void warn(Setting where, String problem) {
      if (warnings.size() <= MAX_WARNINGS) {
        warnings.add(
            warnings.size() < MAX_WARNINGS
                ? where.describe(problem)
                : "further warnings are left out");
      }
    }
  }
}
