package io.weft.api.scheduler;

import static io.weft.api.internal.Keys.plain;

import io.weft.api.Refusal;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One part of a queue file. Reading it as something that it is not throws a {@link Refusal} with
 * its place. Names match whatever their letter case, dashes and underscores.
 *
 * @param source the file, as errors name it
 * @param line where it begins
 * @param name XML's element or attribute, or YAML's key; empty for an item of a list
 * @param text its own text as written, or empty
 * @param children its attributes and elements, or its keys or items, in the order written
 */
public record Setting(String source, int line, String name, String text, List<Setting> children) {
  private static final int MAX_PROBLEM_LENGTH = 600;
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d{1,18}(\\.\\d{0,18})?|\\.\\d{1,18})([eE][-+]?\\d{1,2})?");

  public Setting {
    children = List.copyOf(children);
  }

  public boolean is(String other) {
    return plain(name).equals(plain(other));
  }

  /** Its last child with a name. */
  public Optional<Setting> find(String key) {
    return children.stream().filter(child -> child.is(key)).reduce((first, second) -> second);
  }

  public Setting require(String key) {
    return find(key).orElseThrow(() -> refusal("'" + key + "' is missing"));
  }

  /** Its child with a name, or else an empty one. */
  public Setting at(String key) {
    return find(key).orElseGet(() -> new Setting(source, line, key, "", List.of()));
  }

  /** Returns itself, if it has no text, and no key but these and none of them twice. */
  public Setting only(String... keys) {
    for (Setting entry : entries()) {
      if (Stream.of(keys).noneMatch(entry::is)) {
        throw entry.refusal(
            keys.length == 0
                ? "unknown key; this takes none"
                : "unknown key; the known ones are " + String.join(", ", keys));
      }
      Setting last = require(entry.name);
      if (!last.equals(entry)) {
        throw last.refusal("this key appears twice");
      }
    }
    return this;
  }

  /** The children of a mapping, whose names the user chooses. */
  public List<Setting> entries() {
    if (!text.isBlank() || children.stream().anyMatch(child -> child.name.isEmpty())) {
      throw refusal(
          "expected keys with values, as in 'key: value', found "
              + (children.isEmpty() ? "'" + text + "'" : "a list"));
    }
    return children;
  }

  /** The items of a list. A single value counts as a list of one. */
  public List<Setting> items() {
    if (children.isEmpty()) {
      return text.isBlank() ? List.of() : List.of(this);
    }
    return children.get(0).name.isEmpty() ? children : List.of(this);
  }

  /** Its text without surrounding spaces. */
  public String value() {
    if (text.isBlank()) {
      throw refusal(children.isEmpty() ? "has no value" : "expected one value, found several");
    }
    return text.replace('\u00a0', ' ').strip();
  }

  /**
   * Its value as {@code parser} reads it, whose {@link IllegalArgumentException} is reported here.
   */
  public <T> T as(Function<String, T> parser) {
    try {
      return parser.apply(value());
    } catch (IllegalArgumentException e) {
      throw refusal(String.valueOf(e.getMessage()));
    }
  }

  public double number(double min, double max) {
    double number = NUMBER.matcher(value()).matches() ? Double.parseDouble(value()) : Double.NaN;
    if (number >= min && number <= max) {
      return number;
    }
    throw refusal(
        "expected a number from "
            + digits(min)
            + " to "
            + digits(max)
            + ", found '"
            + value()
            + "'");
  }

  public int integer(int min, int max) {
    double number = number(min, max);
    if (number != Math.rint(number)) {
      throw refusal("expected a whole number, found '" + value() + "'");
    }
    return (int) number;
  }

  /** Reads a whole number that is 0 or more. */
  public int count() {
    return integer(0, Integer.MAX_VALUE);
  }

  /** Reads a fraction from 0 to 1, written as {@code 0.5} or {@code 50%}. */
  public double fraction() {
    String written = value();
    return written.endsWith("%")
        ? withText(written.substring(0, written.length() - 1)).number(0, 100) / 100
        : number(0, 1);
  }

  public boolean flag() {
    return switch (value().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw refusal("expected true or false, found '" + value() + "'");
    };
  }

  /** The one of some words that its value spells. */
  public String oneOf(String... words) {
    return Stream.of(words)
        .filter(word -> plain(word).equals(plain(value())))
        .findFirst()
        .orElseThrow(
            () ->
                refusal(
                    "expected one of " + String.join(", ", words) + ", found '" + value() + "'"));
  }

  /** The same place with another text, such as a part of this one's. */
  public Setting withText(String other) {
    return new Setting(source, line, name, other, List.of());
  }

  public Refusal refusal(String problem) {
    return Refusal.invalid(describe(problem));
  }

  /** A problem with its file, line and name in front. */
  public String describe(String problem) {
    String said = name.isEmpty() ? problem : name + ": " + problem;
    return source
        + ", line "
        + line
        + ": "
        + (said.length() > MAX_PROBLEM_LENGTH
            ? said.substring(0, MAX_PROBLEM_LENGTH) + "..."
            : said);
  }

  private static String digits(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }
}
