package io.weft.protocol;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.scheduler.Setting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A parsed queue file, in the form in which the journal stores it.
 *
 * @param scheduler the {@code scheduler} key of a YAML file; null for XML, whose root element picks
 *     the plugin
 * @param root the rest of the file
 * @param site the scheduler's properties from a {@code yarn-site.xml}
 * @param warnings the parser's warnings; empty for a file that release 0.1.0 stored
 */
public record QueueConfig(
    @Nullable Setting scheduler, Setting root, List<Setting> site, List<String> warnings) {
  public static final String DEFAULT_SCHEDULER = "fair";

  public QueueConfig {
    warnings = requireNonNullElse(warnings, List.of());
  }

  /**
   * Returns the config of a cluster that has no queue file. {@code source} and {@code line} say
   * where the plugin is named.
   */
  public static QueueConfig empty(String source, int line, String scheduler) {
    return new QueueConfig(
        new Setting(source, line, "scheduler", scheduler, List.of()),
        new Setting(source, line, "", "", List.of()),
        List.of(),
        List.of());
  }
}
