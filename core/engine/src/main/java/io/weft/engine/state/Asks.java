package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Resources;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * One app's asks. A used-up ask is kept while the app lives, so that repeating it grants nothing.
 */
public final class Asks {
  /** An ask, and how much of it is used up. Asks of equal priority go by {@code number}. */
  public record Progress(Ask ask, int number, int granted) {}

  private static final Comparator<Progress> URGENCY =
      Comparator.comparingLong((Progress open) -> -(long) open.ask().priority())
          .thenComparingInt(Progress::number);

  private final Map<String, Progress> byKey = new LinkedHashMap<>();
  private final Map<Resources, NavigableSet<Progress>> openBySize = new LinkedHashMap<>();
  private long asked;
  private long waiting;

  public Optional<Ask> find(String key) {
    return Optional.ofNullable(byKey.get(key)).map(Progress::ask);
  }

  /** The most urgent open ask of each size. */
  public List<Progress> heads() {
    return openBySize.values().stream().map(NavigableSet::first).toList();
  }

  /** How many containers were ever asked for. */
  public long asked() {
    return asked;
  }

  /** How many containers are still to be granted. */
  public long waiting() {
    return waiting;
  }

  Collection<Progress> all() {
    return byKey.values();
  }

  void add(Ask ask, int granted) {
    asked += ask.count();
    waiting += ask.count() - granted;
    put(new Progress(ask, byKey.size(), granted));
  }

  /** Uses up one container of an ask, and returns the ask as it stood before. */
  Progress useOne(String key) {
    Progress before = requireNonNull(byKey.get(key));
    NavigableSet<Progress> open = requireNonNull(openBySize.get(before.ask().resources()));
    open.remove(before);
    put(new Progress(before.ask(), before.number(), before.granted() + 1));
    if (open.isEmpty()) {
      openBySize.remove(before.ask().resources());
    }
    waiting--;
    return before;
  }

  private void put(Progress progress) {
    byKey.put(progress.ask().key(), progress);
    if (progress.granted() < progress.ask().count()) {
      openBySize
          .computeIfAbsent(progress.ask().resources(), size -> new TreeSet<>(URGENCY))
          .add(progress);
    }
  }
}
