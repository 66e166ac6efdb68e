package io.weft.web.view;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the difference between two JSON trees, as steps. The step {@code [path, value]} sets a
 * value, and {@code [path]} removes one.
 */
final class Delta {
  private final List<List<Object>> steps = new ArrayList<>();
  private final Deque<Object> path = new ArrayDeque<>();

  private Delta() {}

  static List<List<Object>> between(@Nullable JsonNode before, JsonNode after) {
    Delta delta = new Delta();
    delta.compare(before, after);
    return delta.steps;
  }

  private void compare(@Nullable JsonNode before, JsonNode after) {
    if (after.equals(before)) {
      return;
    }
    if (before != null
        && before.isObject()
        && after.isObject()
        && Objects.equals(before.get("id"), after.get("id"))) {
      after
          .properties()
          .forEach(
              field ->
                  at(field.getKey(), () -> compare(before.get(field.getKey()), field.getValue())));
      before.properties().stream()
          .map(Map.Entry::getKey)
          .filter(key -> !after.has(key))
          .forEach(key -> at(key, () -> steps.add(List.of(List.copyOf(path)))));
    } else if (before != null
        && before.isArray()
        && after.isArray()
        && before.size() == after.size()) {
      IntStream.range(0, after.size())
          .forEach(index -> at(index, () -> compare(before.get(index), after.get(index))));
    } else {
      steps.add(List.of(List.copyOf(path), after));
    }
  }

  private void at(Object key, Runnable work) {
    path.addLast(key);
    work.run();
    path.removeLast();
  }
}
