package io.weft.rm.access;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Chooses among apps or schedules of one name, which only have to differ within an owner. */
final class Namesakes {
  private Namesakes() {}

  /** The caller's own if there are any, else those of the caller's groups, else all. */
  static <T> List<T> closest(List<T> named, Predicate<T> own, Predicate<T> ofGroup) {
    return Stream.of(own, ofGroup)
        .map(preferred -> named.stream().filter(preferred).toList())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(named);
  }
}
