package io.weft.protocol.document;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Sizes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Lists what an update changes in an app with services, or in a schedule. The real values are
 * compared, but are printed only as the API shows them. So a changed secret is named, and its value
 * stays hidden.
 */
public final class SpecChanges {
  static final int MAX_LINES = 100;
  private static final int MAX_VALUE_LENGTH = 100;
  private static final int HASH_DIGITS = 12;
  private static final Set<String> FILE_KEYS = Set.of("jar", "libs", "files");

  /** One part of a spec, both with its real value and as it may be shown. */
  private record Setting(JsonNode value, JsonNode shown) {
    static Setting of(AppSpec spec) {
      JsonNode tree = Secrets.treeOf(spec);
      return new Setting(tree, Secrets.hideIn(tree.deepCopy()));
    }

    /** Nothing is shown of what lies beneath a hidden key. */
    Setting at(String key) {
      return new Setting(value.path(key), shown.isTextual() ? shown : shown.path(key));
    }

    boolean isAbsent() {
      return value.isMissingNode() || (value.isContainerNode() && value.isEmpty());
    }

    Set<String> keys() {
      Set<String> keys = new LinkedHashSet<>();
      value.fieldNames().forEachRemaining(keys::add);
      return keys;
    }
  }

  private final List<String> lines = new ArrayList<>();
  private final Set<String> secretVariables = new HashSet<>();
  private final Map<String, Set<String>> secretsByGroup = new HashMap<>();
  private int count;

  private SpecChanges(AppSpec before, AppSpec after) {
    for (AppSpec spec : List.of(before, after)) {
      spec.tasks().forEach(task -> noteSecrets(task.name(), task.launch()));
      spec.services().forEach(service -> noteSecrets(service.name(), service.launch()));
    }
  }

  private void noteSecrets(String group, Launch launch) {
    secretVariables.addAll(launch.secrets());
    secretsByGroup
        .computeIfAbsent(group, name -> new HashSet<>())
        .addAll(Secrets.allValuesIn(launch));
  }

  /** A line for each setting, such as {@code services.web.memory: 256 MiB -> 512 MiB}. */
  public static List<String> between(AppSpec before, AppSpec after) {
    SpecChanges changes = new SpecChanges(before, after);
    changes.compare(List.of(), Setting.of(before), Setting.of(after));
    if (changes.count > MAX_LINES) {
      changes.lines.add("and " + (changes.count - MAX_LINES) + " more");
    }
    return changes.lines;
  }

  /** Whether two specs are written the same, wherever their names came from. */
  public static boolean areAlike(AppSpec one, AppSpec other) {
    return Secrets.treeOf(one).toString().equals(Secrets.treeOf(other).toString());
  }

  private void compare(List<String> path, Setting before, Setting after) {
    // Compare as text, since 1.1 and 1.10 are equal as numbers.
    if (before.value().toString().equals(after.value().toString())
        || (before.isAbsent() && after.isAbsent())) {
      return;
    }
    if (isToldWhole(path, before, after)) {
      add(path, whole(path, before, after));
    } else if (!isFiles(path)
        && !isSecret(path)
        && Stream.of(before, after).allMatch(each -> each.isAbsent() || each.value().isObject())) {
      Set<String> keys = before.keys();
      keys.addAll(after.keys());
      keys.forEach(
          key ->
              compare(
                  Stream.concat(path.stream(), Stream.of(key)).toList(),
                  before.at(key),
                  after.at(key)));
    } else if (count >= MAX_LINES) {
      count++;
    } else {
      add(path, describe(path, before, after));
    }
  }

  private String describe(List<String> path, Setting before, Setting after) {
    if (before.isAbsent()) {
      return "added, as " + text(path, after);
    }
    if (after.isAbsent()) {
      return "dropped, was " + text(path, before);
    }
    String from = text(path, before);
    String to = text(path, after);
    return from.equals(to) ? "changed" : from + " -> " + to;
  }

  private void add(List<String> path, String change) {
    if (++count <= MAX_LINES) {
      lines.add(shortened(String.join(".", path)) + ": " + change);
    }
  }

  private String text(List<String> path, Setting setting) {
    String key = path.size() > 2 ? path.get(2) : "";
    if (key.equals("env") && secretVariables.contains(path.get(3))) {
      return Secrets.HIDDEN; // The other spec declares it a secret.
    }
    if (key.equals("memory")) {
      return Sizes.format(setting.shown().asLong());
    }
    String text = plain(setting.shown(), isFiles(path));
    // Search only the part that is printed, in which a character takes up to two chars.
    boolean repeatsSecret =
        path.size() > 2
            && secretsByGroup.getOrDefault(path.get(1), Set.of()).stream()
                .anyMatch(secret -> text.lastIndexOf(secret, 2 * MAX_VALUE_LENGTH) >= 0);
    return repeatsSecret ? Secrets.HIDDEN : shortened(text);
  }

  /** Formats a value without JSON's escapes, since an escaped secret would not be recognised. */
  private static String plain(JsonNode node, boolean isFiles) {
    if (node.isArray()) {
      return node.valueStream()
          .map(item -> plain(item, isFiles))
          .collect(Collectors.joining(", ", "[", "]"));
    }
    if (isFiles) {
      String source =
          node.has("url")
              ? node.path("url").asText()
              : StringUtils.left(node.path("sha256").asText(), HASH_DIGITS);
      return node.path("name").asText() + " (" + source + ")";
    }
    if (node.isObject()) {
      return node.propertyStream()
          .map(field -> field.getKey() + ": " + plain(field.getValue(), false))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    return node.asText();
  }

  private static String shortened(String text) {
    return text.codePointCount(0, text.length()) <= MAX_VALUE_LENGTH
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_VALUE_LENGTH)) + "...";
  }

  /** Whether this is the master, or a service or group of tasks that only one of the specs has. */
  private static boolean isToldWhole(List<String> path, Setting before, Setting after) {
    return path.equals(List.of("master"))
        || (path.size() == 2 && (before.isAbsent() || after.isAbsent()));
  }

  private static String whole(List<String> path, Setting before, Setting after) {
    if (after.isAbsent()) {
      return path.get(0).equals("services") ? "dropped, with its instances" : "dropped";
    }
    return before.isAbsent() ? "added" : "changed";
  }

  private static boolean isSecret(List<String> path) {
    return path.size() == 4
        && (path.get(2).equals("secrets")
            || path.subList(2, 4).equals(List.of("image", "password")));
  }

  private static boolean isFiles(List<String> path) {
    return path.size() == 3 && FILE_KEYS.contains(path.get(2));
  }
}
