package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.util.RawValue;
import io.weft.api.Refusal;
import io.weft.protocol.Codec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One value in a document. Reading a value as the wrong type throws a {@link Refusal} that names
 * the file and the line.
 */
public final class Value {
  record Mapping(Map<String, Value> entries) {}

  record Sequence(List<Value> items) {}

  /** A number or a boolean that was written without quotes, and that JSON can hold. */
  record Literal(String text) {
    @Override
    public String toString() {
      return text;
    }
  }

  private final Place place;

  /** A string, a literal, a mapping, a sequence, or null where the user wrote nothing. */
  private final @Nullable Object content;

  Value(Place place, @Nullable Object content) {
    this.place = place;
    this.content = content;
  }

  public boolean isText() {
    return content instanceof String || content instanceof Literal;
  }

  /** The text exactly as written. */
  public String text() {
    if (isText()) {
      String text = String.valueOf(content);
      // An escape can give half of a surrogate pair, which UTF-8 would turn into a question mark.
      if (text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE)) {
        throw refusal("holds an escape for half of a character");
      }
      return text;
    }
    throw refusal(
        content == null
            ? "has no value; put it in quotes if it is text"
            : "expected one value, found " + kind());
  }

  /** The text without surrounding spaces, as {@code parser} reads it. */
  public <T> T as(Function<String, T> parser) {
    return check(() -> parser.apply(text().strip()));
  }

  /**
   * Runs {@code builder}, and turns its {@link IllegalArgumentException} into a refusal at this
   * value's line.
   */
  public <T> T check(Supplier<T> builder) {
    try {
      return builder.get();
    } catch (IllegalArgumentException e) {
      throw refusal(IoErrors.describe(e));
    }
  }

  public int integer(int min, int max) {
    return (int) wholeNumber(min, max);
  }

  long wholeNumber(long min, long max) {
    String digits = text().strip().replace("_", "").replaceFirst("\\.0+$", "");
    if (!digits.matches("[-+]?\\d{1,18}")
        || Long.parseLong(digits) < min
        || Long.parseLong(digits) > max) {
      throw refusal(
          "expected a whole number from " + min + " to " + max + ", found '" + text() + "'");
    }
    return Long.parseLong(digits);
  }

  public boolean flag() {
    return switch (text().strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw refusal("expected true or false, found '" + text() + "'");
    };
  }

  /** The items of a list. A single value counts as a list of one. */
  public List<Value> items() {
    if (content instanceof Sequence sequence) {
      return sequence.items();
    }
    return isBlank() ? List.of() : List.of(this);
  }

  /** A mapping whose keys the user chooses, in the order written. */
  public Map<String, Value> entries() {
    if (content instanceof Mapping mapping) {
      return mapping.entries();
    }
    if (isBlank()) {
      return Map.of();
    }
    throw refusal("expected keys with values, as in 'key: value', found " + kind());
  }

  /** A mapping as compact JSON, in which numbers and booleans stay what they are. */
  public String toJsonObject() {
    Map<String, @Nullable Object> tree = new LinkedHashMap<>();
    entries().forEach((key, value) -> tree.put(key, value.tree()));
    return new String(Codec.encode(tree), UTF_8);
  }

  /** A mapping that may hold only the given keys. */
  public Section section(String... knownKeys) {
    return new Section(this, List.of(knownKeys));
  }

  public int line() {
    return place.line();
  }

  public Refusal refusal(String problem) {
    return place.refusal(problem);
  }

  Place place() {
    return place;
  }

  boolean isMapping() {
    return content instanceof Mapping;
  }

  boolean isList() {
    return content instanceof Sequence;
  }

  boolean isBlank() {
    return content == null || (content instanceof String text && text.isBlank());
  }

  Value absent(String key) {
    return new Value(place.key(key, place.line()), null);
  }

  private @Nullable Object tree() {
    if (content instanceof Mapping) {
      return new RawValue(toJsonObject());
    }
    if (content instanceof Sequence sequence) {
      return sequence.items().stream().map(Value::tree).toList();
    }
    return content instanceof Literal literal
        ? new RawValue(literal.text().toLowerCase(Locale.ROOT))
        : content;
  }

  private String kind() {
    if (content instanceof Mapping) {
      return "keys with values";
    }
    return content instanceof Sequence ? "a list" : "'" + content + "'";
  }
}
