package io.weft.api.scheduler;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Looks up the properties of Hadoop's configuration files, such as {@code yarn-site.xml}, and reads
 * their values as Hadoop does. An instance records which properties were looked up, so that {@link
 * #warnOfUnread} can report the others. It is not thread-safe.
 */
public final class HadoopProperties {
  private static final Pattern HEXADECIMAL = Pattern.compile("(?i)-?0x\\p{XDigit}{1,15}");
  private static final Pattern TYPE_SUFFIX = Pattern.compile("(?i)(?<=[\\d.])[fd]$");

  private final Map<String, Setting> byName = new LinkedHashMap<>();
  private final Map<String, Setting> byLowerCaseName = new HashMap<>();
  private final Set<String> read = new HashSet<>();
  private final Set<Setting> invalidFlags = new LinkedHashSet<>();

  /**
   * Takes properties from {@link QueueFile#site} or {@link #in}. If two have the same name, the
   * later one counts.
   */
  public HadoopProperties(List<Setting> properties) {
    for (Setting property : properties) {
      byName.put(property.name(), property);
      byLowerCaseName.put(property.name().toLowerCase(Locale.ROOT), property);
    }
  }

  /**
   * Returns the properties in a {@code <configuration>} element. Each is a setting with the
   * property's full name, and with its value as the text.
   */
  public static List<Setting> in(Setting configuration) {
    List<Setting> properties = new ArrayList<>();
    for (Setting property : configuration.children()) {
      if (property.is("property")) {
        String name = property.require("name").value();
        property
            .find("value")
            .ifPresent(
                value ->
                    properties.add(
                        new Setting(value.source(), value.line(), name, value.text(), List.of())));
      } else if (!property.name().startsWith("xmlns")) {
        throw property.refusal("only <property> can stand here; write out whatever this includes");
      }
    }
    return properties;
  }

  /**
   * Rewrites Java's number forms that Hadoop accepts, so that {@link Setting#number} can read them:
   * {@code 0x10} becomes {@code 16}, and {@code 0.5f} becomes {@code 0.5}.
   */
  public static Setting decimal(Setting number) {
    String text = number.value();
    return number.withText(
        HEXADECIMAL.matcher(text).matches()
            ? Long.decode(text).toString()
            : TYPE_SUFFIX.matcher(text).replaceFirst(""));
  }

  /** Returns the property with exactly this name, unless its value is blank. */
  public Optional<Setting> find(String name) {
    return findIncludingBlank(name).filter(property -> !property.text().isBlank());
  }

  private Optional<Setting> findIncludingBlank(String name) {
    Optional<Setting> found = Optional.ofNullable(byName.get(name));
    found.ifPresent(property -> read.add(property.name()));
    return found;
  }

  /**
   * Returns the property named {@code prefix + key}, even if its value is blank. The key matches in
   * any letter case. The prefix must match exactly, because two queues' names may differ only in
   * case.
   */
  public Optional<Setting> findIncludingBlank(String prefix, String key) {
    Setting ignoringCase = byLowerCaseName.get((prefix + key).toLowerCase(Locale.ROOT));
    return findIncludingBlank(
        ignoringCase != null
                && ignoringCase.name().startsWith(prefix)
                && !byName.containsKey(prefix + key)
            ? ignoringCase.name()
            : prefix + key);
  }

  /**
   * Reads a property as true or false. Returns {@code fallback} if it is missing or is any other
   * word.
   */
  public boolean flag(String name, boolean fallback) {
    return find(name).flatMap(this::flag).orElse(fallback);
  }

  /**
   * Reads true or false. As in Hadoop, any other word counts as no value; {@link #warnOfUnread}
   * reports it.
   */
  public Optional<Boolean> flag(Setting property) {
    if (property.value().matches("(?i)true|false")) {
      return Optional.of(property.flag());
    }
    invalidFlags.add(property);
    return Optional.empty();
  }

  /**
   * Reads a whole number of at least {@code min}. Returns {@code fallback} if the property is
   * missing.
   */
  public int integer(String name, int min, int fallback) {
    return find(name)
        .map(property -> decimal(property).integer(min, Integer.MAX_VALUE))
        .orElse(fallback);
  }

  /**
   * Reads a number of milliseconds, of which -1 counts as 0. Uses {@code fallback} if the property
   * is missing.
   */
  public Duration millis(String name, int fallback) {
    return Duration.ofMillis(Math.max(0, integer(name, -1, fallback)));
  }

  /**
   * Returns the names that begin with a prefix, in the order written. This does not count as
   * looking them up.
   */
  public List<String> namesUnder(String prefix) {
    return byName.keySet().stream().filter(name -> name.startsWith(prefix)).toList();
  }

  /**
   * Warns of each property that was never looked up, and of each flag that was neither true nor
   * false. Call this after reading everything else.
   *
   * @param ignoredPrefixes the beginnings of names that need no warning, such as those of another
   *     scheduler's properties
   */
  public void warnOfUnread(QueueFile file, String... ignoredPrefixes) {
    invalidFlags.forEach(
        flag ->
            file.warn(flag, "this is neither true nor false, so its default holds, as in Hadoop"));
    byName.values().stream()
        .filter(
            property ->
                !read.contains(property.name())
                    && Stream.of(ignoredPrefixes).noneMatch(property.name()::startsWith))
        .forEach(
            property -> file.warn(property, "Weft does not use this property, and ignores it"));
  }
}
