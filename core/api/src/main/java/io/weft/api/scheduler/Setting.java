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
 * One node in the tree of a queue file. If a method cannot read the setting as the type asked for,
 * it throws a {@link Refusal} that names the file and line. Letter case, dashes and underscores are
 * ignored when names are compared.
 *
 * @param source the file's name, as errors show it
 * @param line the line on which the setting begins
 * @param name the XML element or attribute, or the YAML key; empty for an item of a list
 * @param text the setting's own text as written, or empty
 * @param children the XML attributes and elements, or the YAML keys or items, in the order written
 */
public record Setting(String source, int line, String name, String text, List<Setting> children) {
  private static final int MAX_PROBLEM_LENGTH = 600;
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d{1,18}(\\.\\d{0,18})?|\\.\\d{1,18})([eE][-+]?\\d{1,2})?");

  public Setting {
    children = List.copyOf(children);
  }

  /** Whether this setting has the given name. */
  public boolean is(String other) {
    return plain(name).equals(plain(other));
  }

  /** Returns the last child with this name, if there is one. */
  public Optional<Setting> find(String key) {
    return children.stream().filter(child -> child.is(key)).reduce((first, second) -> second);
  }

  /** Returns the last child with this name, and refuses the file if there is none. */
  public Setting require(String key) {
    return find(key).orElseThrow(() -> refusal("'" + key + "' is missing"));
  }

  /** Returns the last child with this name, or an empty setting if there is none. */
  public Setting at(String key) {
    return find(key).orElseGet(() -> new Setting(source, line, key, "", List.of()));
  }

  /**
   * Checks that this is a mapping with no keys but the given ones, each at most once. Returns this
   * setting.
   */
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

  /** Returns the children of a mapping, whatever their names. Text or a list is refused. */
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

  /** Returns the text without surrounding spaces. A setting without text is refused. */
  public String value() {
    if (text.isBlank()) {
      throw refusal(children.isEmpty() ? "has no value" : "expected one value, found several");
    }
    return text.replace('\u00a0', ' ').strip();
  }

  /**
   * Reads the value with {@code parser}. An {@link IllegalArgumentException} from the parser
   * becomes a refusal that names this setting's file and line.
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

  /** Reads true, yes or on as true, and false, no or off as false. */
  public boolean flag() {
    return switch (value().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw refusal("expected true or false, found '" + value() + "'");
    };
  }

  /** Returns the one of {@code words} that the value matches, spelled as in {@code words}. */
  public String oneOf(String... words) {
    return Stream.of(words)
        .filter(word -> plain(word).equals(plain(value())))
        .findFirst()
        .orElseThrow(
            () ->
                refusal(
                    "expected one of " + String.join(", ", words) + ", found '" + value() + "'"));
  }

  /**
   * Returns a setting with the same file, line and name but another text. Use it to read a part of
   * this setting's text.
   */
  public Setting withText(String other) {
    return new Setting(source, line, name, other, List.of());
  }

  /** Returns the exception to throw for a problem with this setting. */
  public Refusal refusal(String problem) {
    return Refusal.invalid(describe(problem));
  }

  /** Returns the problem with this setting's file, line and name in front. */
  public String describe(String problem) {
    String message = name.isEmpty() ? problem : name + ": " + problem;
    return source
        + ", line "
        + line
        + ": "
        + (message.length() > MAX_PROBLEM_LENGTH
            ? message.substring(0, MAX_PROBLEM_LENGTH) + "..."
            : message);
  }

  private static String digits(double number) {
    return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
  }
}
