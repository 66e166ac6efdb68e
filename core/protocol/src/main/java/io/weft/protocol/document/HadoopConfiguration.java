package io.weft.protocol.document;

import static io.weft.api.internal.Keys.plain;

import io.weft.api.Sizes;
import io.weft.api.scheduler.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Resolves {@code <configuration>} files as Hadoop's {@code Configuration} class does, with
 * overrides, final properties and variables. It reads no other file, no environment variable and no
 * system property, so the files mean the same on every host.
 */
final class HadoopConfiguration {
  /** Hadoop gives up on a value that needs this many substitutions. */
  private static final int MAX_SUBSTITUTIONS = 20;

  private static final int MAX_EXPANDED_LENGTH = 4 * Documents.MAX_BYTES;
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^}$ ]++)}");
  private static final Pattern WITH_DEFAULT = Pattern.compile("(?s)env\\.[^-]*+-(.*)");

  /** One {@code <property>} as far as it has been read. */
  private static final class Draft {
    @Nullable String name;
    @Nullable Setting value;
    @Nullable Setting finalFlag;
  }

  private record Property(Setting value, int file) {}

  private final Map<String, Property> properties = new LinkedHashMap<>();
  private final Map<String, Setting> finals = new HashMap<>();
  private final Set<String> usedAsVariables = new HashSet<>();
  private final List<Setting> warnings = new ArrayList<>();
  private int files;
  private int expandedLength;

  /**
   * Reads a file, which overrides earlier files except for their final properties. Returns the
   * file's number.
   */
  int add(XmlElement root) {
    files++;
    root.children().forEach(child -> read(child, null));
    return files;
  }

  /**
   * Returns the wanted properties whose value comes from one file, with their variables expanded.
   * An unwanted property appears in no message, since it may be a secret.
   */
  List<Setting> valuesFrom(int file, Predicate<String> wanted) {
    return settingsOf(file).stream()
        .filter(each -> wanted.test(each.name()))
        .map(this::expanded)
        .toList();
  }

  /**
   * Returns a file's unwanted properties as written, except those that have served as variables so
   * far.
   */
  List<Setting> unwantedOf(int file, Predicate<String> wanted) {
    return settingsOf(file).stream()
        .filter(each -> !wanted.test(each.name()) && !usedAsVariables.contains(each.name()))
        .toList();
  }

  /**
   * Returns the warnings. Each has the problem as its text, and the property's name as its name,
   * which is empty if the warning is not about a property.
   */
  List<Setting> warnings() {
    return warnings;
  }

  private List<Setting> settingsOf(int file) {
    return properties.values().stream()
        .filter(each -> each.file() == file)
        .map(Property::value)
        .toList();
  }

  /** Hadoop looks at elements by their names alone, however deep they lie. */
  private void read(XmlElement element, @Nullable Draft draft) {
    String kind = plain(element.localName());
    if (kind.equals("include")) {
      throw element
          .as(element.name())
          .refusal("Weft reads no other file; write out whatever this includes");
    } else if (kind.equals("property")) {
      readProperty(element);
    } else if (draft != null && (kind.equals("name") || kind.equals("value"))) {
      // An empty element counts as absent, though an empty attribute does not.
      if (!element.allText().isEmpty()) {
        addPart(
            element
                .as(kind)
                .withText(kind.equals("name") ? element.allText().trim() : element.allText()),
            draft);
      }
    } else if (draft != null && element.localName().equals("final")) {
      addPart(element.as("final"), draft);
    } else {
      if (draft == null && !kind.equals("configuration")) {
        warn(element.as(""), "<" + element.name() + "> means nothing here, and is ignored");
      }
      element.children().forEach(child -> read(child, draft));
    }
  }

  private void readProperty(XmlElement element) {
    Draft draft = new Draft();
    element.attributes().forEach(attribute -> addPart(attribute, draft));
    element.children().forEach(child -> read(child, draft));
    String name = draft.name;
    if (name == null || name.isEmpty() || !name.equals(name.trim())) {
      warn(element.as(""), "this property has no name, or spaces around it, and is ignored");
      return;
    }
    Setting here = element.as(name);
    Setting value = draft.value;
    Setting finalProperty = finals.get(name);
    if (value != null && finalProperty == null) {
      properties.put(
          name,
          new Property(
              new Setting(value.source(), value.line(), name, value.text(), List.of()), files));
    } else if (value != null && finalProperty != null) {
      warn(
          here,
          "this is ignored, since it is final in "
              + finalProperty.source()
              + ", line "
              + finalProperty.line());
    }
    String finalFlag = draft.finalFlag == null ? "" : draft.finalFlag.text();
    if (finalFlag.equals("true")) {
      finals.putIfAbsent(name, here);
    } else if (finalFlag.strip().equalsIgnoreCase("true")) {
      warn(
          here,
          "this is not final, since Hadoop takes only 'true', in lower case and without spaces");
    }
  }

  private static void addPart(Setting part, Draft draft) {
    if (part.is("name")) {
      draft.name = part.text();
    } else if (part.is("value")) {
      draft.value = part;
    } else if (part.name().equals("final")) {
      draft.finalFlag = part;
    }
  }

  /**
   * Expands a property's variables. The leftmost is replaced again and again, so a value may form
   * part of another variable's name.
   */
  private Setting expanded(Setting property) {
    String text = property.text();
    for (int step = 0; step < MAX_SUBSTITUTIONS; step++) {
      Matcher variable = VARIABLE.matcher(text);
      if (!variable.find()) {
        return property.withText(text);
      }
      String value = valueOf(variable.group(1), property).orElse(null);
      if (value == null) {
        warn(
            property,
            variable.group() + " stays as written, since no property of these files has that name");
        return property.withText(text);
      }
      if (value.contains(variable.group())) {
        warn(property, "this stays as written, since " + variable.group() + " refers to itself");
        return property;
      }
      expandedLength += value.length();
      if (expandedLength > MAX_EXPANDED_LENGTH) {
        throw property.refusal(
            "the file's variables stand for more than " + Sizes.format(MAX_EXPANDED_LENGTH));
      }
      text = text.substring(0, variable.start()) + value + text.substring(variable.end());
    }
    throw property.refusal(
        "its variables go round in a circle, or take "
            + MAX_SUBSTITUTIONS
            + " substitutions or more");
  }

  private Optional<String> valueOf(String variable, Setting user) {
    Matcher withDefault = WITH_DEFAULT.matcher(variable);
    if (withDefault.matches()) {
      warn(user, "${" + variable + "} takes its default, since Weft reads no environment variable");
      return Optional.of(withDefault.group(1));
    }
    usedAsVariables.add(variable.trim());
    return Optional.ofNullable(properties.get(variable.trim())).map(found -> found.value().text());
  }

  private void warn(Setting where, String problem) {
    warnings.add(where.withText(problem));
  }
}
