package io.weft.web.view;

import io.weft.protocol.Caller;
import io.weft.protocol.report.ClusterSample;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What a page asks for. Equal queries share one answer. */
record Query(String view, Caller caller, Map<String, String> parameters) {
  String text(String name) {
    return parameters.getOrDefault(name, "").strip();
  }

  int number(String name) {
    return text(name).matches("\\d{1,9}") ? Integer.parseInt(text(name)) : 0;
  }

  /** Whether a filter is unset, or is set to this value. */
  boolean allows(String name, Object value) {
    return text(name).isEmpty() || text(name).equalsIgnoreCase(value.toString());
  }

  /** Matches an item if each word of the search is in one of its texts. */
  <T> Predicate<T> search(Function<T, List<?>> texts) {
    if (text("q").isEmpty()) {
      return item -> true;
    }
    List<String> words = List.of(text("q").toLowerCase(Locale.ROOT).split("\\s+", -1));
    return item ->
        words.stream().allMatch(texts.apply(item).toString().toLowerCase(Locale.ROOT)::contains);
  }

  /** The order that {@code sort} names, which a leading minus reverses. */
  <T> Comparator<T> order(Map<String, Comparator<T>> orders, Comparator<T> usual) {
    Comparator<T> named = orders.get(text("sort").replaceFirst("^-", ""));
    return named == null
        ? usual
        : (text("sort").startsWith("-") ? named.reversed() : named).thenComparing(usual);
  }

  ClusterSample.Span span() {
    return Stream.of(ClusterSample.Span.values())
        .filter(span -> allows("span", span))
        .findFirst()
        .orElse(ClusterSample.Span.MINUTES);
  }
}
