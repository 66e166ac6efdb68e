package io.weft.yarn.rest;

import io.weft.api.Refusal;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads the query parameters of a REST request. */
record Query(Map<String, List<String>> parameters) {
  @Nullable String one(String name) {
    return parameters.getOrDefault(name, List.of()).stream()
        .filter(value -> !value.isEmpty())
        .findFirst()
        .orElse(null);
  }

  /** All values of a parameter, which may be repeated and may be a list with commas. */
  Set<String> all(String name) {
    return parameters.getOrDefault(name, List.of()).stream()
        .flatMap(list -> Stream.of(StringUtils.split(list, ',')))
        .map(String::strip)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  <E extends Enum<E>> Set<E> states(String name, Class<E> type, String kind) {
    Set<E> states = new LinkedHashSet<>();
    for (String text : all(name)) {
      E state = EnumUtils.getEnumIgnoreCase(type, text);
      if (state == null) {
        throw Refusal.invalid(
            "Invalid "
                + kind
                + " "
                + text
                + " specified. It should be one of "
                + EnumSet.allOf(type));
      }
      states.add(state);
    }
    return states;
  }

  long number(String name, long fallback) {
    String text = one(name);
    if (text != null && !text.matches("\\d{1,18}")) {
      throw Refusal.invalid(name + " takes a whole number, not '" + text + "'");
    }
    return text == null ? fallback : Long.parseLong(text);
  }

  /** Matches the times between the parameters {@code NAMEBegin} and {@code NAMEEnd}. */
  LongPredicate span(String name) {
    long begin = number(name + "Begin", 0);
    long end = number(name + "End", Long.MAX_VALUE);
    if (begin > end) {
      throw Refusal.invalid(name + "End must not be before " + name + "Begin");
    }
    return millis -> millis >= begin && millis <= end;
  }
}
