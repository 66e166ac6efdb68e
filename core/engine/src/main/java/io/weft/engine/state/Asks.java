package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Resources;
import io.weft.api.Task;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/**
 * One app's asks. An ask that is used up or cancelled is kept, so that repeating it grants nothing.
 */
public final class Asks {
  /** An ask, and how much of it is used up. Asks of equal priority go by {@code number}. */
  public record Progress(Ask ask, int number, int used) {
    public boolean isOpen() {
      return used < ask.count();
    }

    public Task nextTask() {
      return ask.task(used);
    }
  }

  private static final Comparator<Progress> URGENCY =
      Comparator.comparingLong((Progress open) -> -(long) open.ask().priority())
          .thenComparingInt(Progress::number);

  private final Map<String, Progress> byKey = new LinkedHashMap<>();
  private final Map<Resources, NavigableSet<Progress>> openBySize = new LinkedHashMap<>();
  private int added;
  private long asked;
  private long waiting;

  public Optional<Progress> find(String key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** The most urgent open ask of each size. */
  public List<Progress> heads() {
    return openBySize.values().stream().map(NavigableSet::first).toList();
  }

  /** How many containers its asks are for, used or not. */
  public long asked() {
    return asked;
  }

  /** How many containers are still to be granted. */
  public long waiting() {
    return waiting;
  }

  /** Oldest first. */
  public Collection<Progress> all() {
    return Collections.unmodifiableCollection(byKey.values());
  }

  void add(Ask ask, int used) {
    asked += ask.count();
    waiting += ask.count() - used;
    put(new Progress(ask, added++, used));
  }

  /** Uses up one container of an ask, and returns the ask as it stood before. */
  Progress useOne(String key) {
    Progress before = requireNonNull(byKey.get(key));
    use(before, 1);
    return before;
  }

  void cancel(String key) {
    Progress before = requireNonNull(byKey.get(key));
    use(before, before.ask().count() - before.used());
  }

  /** Drops one that is not open. */
  void forget(String key) {
    asked -= requireNonNull(byKey.remove(key)).ask().count();
  }

  private void use(Progress before, int count) {
    NavigableSet<Progress> open = requireNonNull(openBySize.get(before.ask().resources()));
    open.remove(before);
    put(new Progress(before.ask(), before.number(), before.used() + count));
    if (open.isEmpty()) {
      openBySize.remove(before.ask().resources());
    }
    waiting -= count;
  }

  private void put(Progress progress) {
    byKey.put(progress.ask().key(), progress);
    if (progress.isOpen()) {
      openBySize
          .computeIfAbsent(progress.ask().resources(), size -> new TreeSet<>(URGENCY))
          .add(progress);
    }
  }
}
