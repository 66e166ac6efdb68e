package io.weft.protocol.document;

import static io.weft.api.internal.Keys.plain;

import io.weft.api.Resources;
import io.weft.api.Sizes;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/**
 * A mapping in a document that may have only certain keys. Keys match regardless of letter case,
 * dashes and underscores.
 */
public final class Section {
  private final Value self;
  private final Map<String, Value> byKnownKey = new HashMap<>();

  Section(Value self, List<String> knownKeys) {
    this.self = self;
    self.entries()
        .forEach(
            (written, value) -> {
              String key =
                  knownKeys.stream()
                      .filter(known -> plain(known).equals(plain(written)))
                      .findFirst()
                      .orElseThrow(() -> value.refusal(unknownKey(written, knownKeys)));
              if (byKnownKey.put(key, value) != null) {
                throw value.refusal("'" + key + "' appears twice");
              }
            });
  }

  /** The key's value, unless it is absent or left blank. */
  public Optional<Value> find(String key) {
    return Optional.ofNullable(byKnownKey.get(key)).filter(value -> !value.isBlank());
  }

  public Value require(String key) {
    return find(key).orElseThrow(() -> self.refusal("'" + key + "' is missing"));
  }

  public <T> Optional<T> get(String key, Function<String, T> parser) {
    return find(key).map(value -> value.as(parser));
  }

  public Optional<String> text(String key) {
    return get(key, Function.identity());
  }

  public int integer(String key, int min, int max, int fallback) {
    return find(key).map(value -> value.integer(min, max)).orElse(fallback);
  }

  public boolean flag(String key, boolean fallback) {
    return find(key).map(Value::flag).orElse(fallback);
  }

  /** The key's value, which reads as an empty list or mapping if it is absent. */
  public Value at(String key) {
    return find(key).orElseGet(() -> self.absent(key));
  }

  /** Reads {@code memory}, {@code cpus} and the named counts under {@code resources}. */
  public Resources resources(Resources fallback) {
    Resources size =
        Resources.of(
            get("memory", Sizes::parse).orElse(fallback.memoryBytes()),
            get("cpus", Resources::parseCpus).orElse(fallback.cpus()));
    for (Map.Entry<String, Value> named : at("resources").entries().entrySet()) {
      Resources before = size;
      Value count = named.getValue();
      size = count.check(() -> before.with(named.getKey(), count.integer(0, Integer.MAX_VALUE)));
    }
    return size;
  }

  private static String unknownKey(String written, List<String> knownKeys) {
    String typed = plain(written);
    // A key that extends or shortens the typed one, as 'memory' does 'mem', is the nearest of all.
    ToIntFunction<String> distance =
        key ->
            plain(key).startsWith(typed) || typed.startsWith(plain(key))
                ? 0
                : LevenshteinDistance.getDefaultInstance().apply(plain(key), typed);
    String nearest = Collections.min(knownKeys, Comparator.comparingInt(distance));
    return distance.applyAsInt(nearest) <= typed.length() / 2
        ? "unknown key; the nearest known key is '" + nearest + "'"
        : "unknown key; the known ones are " + String.join(", ", knownKeys);
  }
}
