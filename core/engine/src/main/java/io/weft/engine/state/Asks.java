package io.weft.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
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
    private final Resources size;
    private final int number;
    private Ask ask;
    private Launches.@Nullable Stored launch;
    private @Nullable Integer droppedLaunch;
    private @Nullable Line line;
    private int used;

    private Progress(Ask ask, Resources size, int number, int used) {
      this.ask = ask;
      this.size = size;
      this.number = number;
      this.used = used;
    }

    /** It loses its launch some time after its last container has ended. */
    public Ask ask() {
      return ask;
    }

    /** Whether a master that sends this ask only repeats itself. */
    public boolean isRepeatedBy(Ask other) {
      if (droppedLaunch == null) {
        return ask.equals(other);
      }
      Launch work = other.launch();
      return work != null
          && ask.equals(other.withLaunch(null))
          && droppedLaunch == Launches.fingerprintOf(work);
    }

    public Resources size() {
      return size;
    }

    public int number() {
      return number;
    }

    Image.AskImage image(AppId app) {
      return new Image.AskImage(
          app,
          ask.withLaunch(null),
          size,
          used,
          launch == null ? null : launch.number,
          droppedLaunch);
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

    /** From when it may be granted. */
    public long dueMillis() {
      return requireNonNullElse(ask.notBeforeMillis(), Long.MIN_VALUE);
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
  private final NavigableSet<Progress> paused =
      new TreeSet<>(
          Comparator.comparingLong(Progress::dueMillis).thenComparingInt(Progress::number));
  private final ResourceSum pending = new ResourceSum();

  /** Those whose launch may be dropped one day, which the spec's own never are. */
  private final Set<Progress> withOwnLaunch = new LinkedHashSet<>();

  private @Nullable Progress lastServed;
  private int added;
  private long version;

  private long bytes;
  private long asked;
  private long waiting;

  public Optional<Progress> find(String key) {
    return Optional.ofNullable(byKey.get(key));
  }

  /** How many kinds its open asks are of, the paused ones too. */
  public int kinds() {
    return lines.size();
  }

  /** It changes whenever the {@link #heads} may have. */
  public long version() {
    return version;
  }

  /** The most urgent open ask of each kind, of those that are not paused. */
  public List<Progress> heads() {
    List<Progress> heads = new ArrayList<>(lines.size());
    for (Line line : lines.values()) {
      if (!line.open.isEmpty()) {
        heads.add(line.open.first());
      }
    }
    return heads;
  }

  /** The open asks that wait for their time, the soonest first. */
  public SortedSet<Progress> paused() {
    return Collections.unmodifiableSortedSet(paused);
  }

  /**
   * Puts the paused asks in line whose time has come. This needs no entry in the journal, since it
   * follows from the clock: the next engine does the same with its own copy.
   */
  public void resumeDue(long nowMillis) {
    while (!paused.isEmpty() && paused.first().dueMillis() <= nowMillis) {
      lineUp(paused.first());
    }
  }

  /** The sum of the containers that are still to be granted. Only this class may change it. */
  public ResourceSum waitingSize() {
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

  /** The containers that are still to be granted count too, so a grant needs no further room. */
  long bytes() {
    return bytes + waiting * MemoryCosts.CONTAINER_BYTES;
  }

  /** The launches of the asks that are open, or whose keys are among {@code live}. */
  Stream<Launches.Stored> launchesNeeded(Set<String> live) {
    return withOwnLaunch.stream()
        .filter(each -> each.isOpen() || live.contains(each.ask.key()))
        .map(each -> requireNonNull(each.launch));
  }

  void dropLaunchesBesides(Set<Launches.Stored> needed) {
    for (Progress spent : List.copyOf(withOwnLaunch)) {
      Launches.Stored launch = requireNonNull(spent.launch);
      if (!needed.contains(launch)) {
        spent.droppedLaunch = launch.fingerprint;
        spent.launch = null;
        spent.ask = spent.ask.withLaunch(null);
        withOwnLaunch.remove(spent);
      }
    }
  }

  void restore(Image.AskImage image, Launches.@Nullable Stored launch) {
    add(image.ask(), image.size(), image.used(), launch).droppedLaunch = image.droppedLaunch();
  }

  Progress add(Ask ask, Resources size, int used, Launches.@Nullable Stored launch) {
    Progress progress =
        new Progress(launch == null ? ask : ask.withLaunch(launch.launch), size, added++, used);
    progress.launch = launch;
    if (launch != null && !launch.isInSpec) {
      withOwnLaunch.add(progress);
    }
    bytes += MemoryCosts.ofAsk(ask);
    asked += ask.count();
    waiting += progress.left();
    byKey.put(ask.key(), progress);
    if (progress.isOpen()) {
      Line line = lines.computeIfAbsent(Kind.of(progress), first -> new Line(size));
      line.asks++;
      if (ask.notBeforeMillis() != null && used == 0) {
        paused.add(progress);
      } else {
        lineUp(progress);
      }
    }
    return progress;
  }

  void cancel(String key) {
    Progress ask = requireNonNull(byKey.get(key));
    use(ask, ask.left());
  }

  /** Drops one that is not open. */
  void forget(String key) {
    Progress spent = requireNonNull(byKey.remove(key));
    withOwnLaunch.remove(spent);
    asked -= spent.ask.count();
    bytes -= MemoryCosts.ofAsk(spent.ask);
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
    if (ask.line == null) {
      lineUp(ask); // It is cancelled while paused, or this copy of the state has no clock.
    }
    Line line = requireNonNull(ask.line);
    ask.used += count;
    waiting -= count;
    addWaiting(line, -count);
    if (!ask.isOpen()) {
      version++;
      ask.line = null;
      line.open.remove(ask);
      if (--line.asks == 0) {
        lines.remove(Kind.of(ask));
      }
    }
  }

  private void lineUp(Progress ask) {
    Line line = requireNonNull(lines.get(Kind.of(ask)));
    paused.remove(ask);
    line.open.add(ask);
    ask.line = line;
    addWaiting(line, ask.left());
    version++;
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

    /** How many are open, the paused ones too. */
    int asks;

    Line(Resources size) {
      this.size = size;
      this.mostCounted = MAX_PENDING / size.memoryBytes();
    }
  }
}
