package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One app's asks. An ask that is used up or cancelled is kept, so that repeating it grants nothing.
 */
public final class Asks {
  /**
   * An ask, its rounded size, and how much of it is used up. Asks of equal priority go by {@code
   * number}.
   */
  public static final class Progress {
    private final Ask ask;
    private final Resources size;
    private final int number;
    private @Nullable Line line;
    private int used;

    private Progress(Ask ask, Resources size, int number, int used) {
      this.ask = ask;
      this.size = size;
      this.number = number;
      this.used = used;
    }

    public Ask ask() {
      return ask;
    }

    public Resources size() {
      return size;
    }

    public int number() {
      return number;
    }

    int used() {
      return used;
    }

    /** How many containers are still to be granted of it and of those like it. */
    public long waitingLikeIt() {
      return line == null ? 0 : line.waiting;
    }

    /** The open asks that it stands for in placement, the most urgent first. */
    public Stream<Progress> likeIt() {
      return line == null ? Stream.of() : line.open.stream();
    }

    public boolean isOpen() {
      return used < ask.count();
    }

    public int left() {
      return ask.count() - used;
    }

    public Task nextTask() {
      return ask.task(used);
    }
  }

  /** Asks of one kind can stand in for each other wherever placement looks. */
  private record Kind(Resources size, Placement placement, String keptApart, int gang) {
    static Kind of(Progress progress) {
      Ask ask = progress.ask();
      Placement where = ask.placement();
      return new Kind(
          progress.size(),
          where,
          where.spread() == Placement.Spread.NONE ? "" : ask.firstTask().name(),
          where.gang() ? ask.count() : 0);
    }
  }

  private static final Comparator<Progress> URGENCY =
      Comparator.comparingLong((Progress open) -> -(long) open.ask().priority())
          .thenComparingInt(Progress::number);

  /**
   * The most memory that one kind of ask adds to {@link #pending}, which keeps the sum over all
   * apps from overflowing.
   */
  private static final long MAX_PENDING = 1L << 48;

  private final Map<String, Progress> byKey = new LinkedHashMap<>();
  private final Map<Kind, Line> lines = new LinkedHashMap<>();
  private final Sum pending = new Sum();
  private @Nullable Progress lastServed;
  private int added;
  private long version;

  private long asked;
  private long waiting;

  public Optional<Progress> find(String key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** How many {@link #heads} there are. */
  public int kinds() {
    return lines.size();
  }

  /** It changes whenever the {@link #heads} may have. */
  public long version() {
    return version;
  }

  /** The most urgent open ask of each kind. */
  public List<Progress> heads() {
    List<Progress> heads = new ArrayList<>(lines.size());
    lines.values().forEach(line -> heads.add(line.open.first()));
    return heads;
  }

  /** The sum of the containers that are still to be granted. Only this class may change it. */
  public Sum waitingSize() {
    return pending;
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

  void add(Ask ask, Resources size, int used) {
    Progress progress = new Progress(ask, size, added++, used);
    asked += ask.count();
    waiting += progress.left();
    byKey.put(ask.key(), progress);
    if (progress.isOpen()) {
      Line line = lines.computeIfAbsent(Kind.of(progress), first -> new Line(size));
      line.open.add(progress);
      progress.line = line;
      addWaiting(line, progress.left());
      version++;
    }
  }

  void cancel(String key) {
    Progress ask = requireNonNull(byKey.get(key));
    use(ask, ask.left());
  }

  /** Drops one that is not open. */
  void forget(String key) {
    asked -= requireNonNull(byKey.remove(key)).ask().count();
  }

  /**
   * The ask that a grant is for. That is mostly the same as last time, which saves the map's cache
   * misses.
   */
  Progress served(String key) {
    if (lastServed == null || !lastServed.isOpen() || !lastServed.ask.key().equals(key)) {
      lastServed = requireNonNull(byKey.get(key));
    }
    return lastServed;
  }

  /** Uses up some containers of an open ask. */
  void use(Progress ask, int count) {
    Line line = requireNonNull(ask.line);
    ask.used += count;
    waiting -= count;
    addWaiting(line, -count);
    if (!ask.isOpen()) {
      version++;
      ask.line = null;
      line.open.remove(ask);
      if (line.open.isEmpty()) {
        lines.remove(Kind.of(ask));
      }
    }
  }

  private void addWaiting(Line line, int count) {
    pending.add(line.size, -Math.min(line.waiting, line.mostCounted));
    line.waiting += count;
    pending.add(line.size, Math.min(line.waiting, line.mostCounted));
  }

  /** The open asks of one kind. */
  private static final class Line {
    final NavigableSet<Progress> open = new TreeSet<>(URGENCY);
    final Resources size;
    final long mostCounted;
    long waiting;

    Line(Resources size) {
      this.size = size;
      this.mostCounted = MAX_PENDING / size.memoryBytes();
    }
  }
}
