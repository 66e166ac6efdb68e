package io.weft.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Serving;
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
 *
 * <p>Open asks are grouped by <i>kind</i>: the same size, placement and needs. The scheduler looks
 * only at the most urgent ask of each kind, so a thousand like asks cost it no more than one.
 */
public final class Asks {
  /**
   * An ask, its rounded size, and how much of it is used up. {@code number} counts the app's asks
   * as they arrive, and orders asks of equal priority.
   */
  public static final class Progress {
    private final Resources size;
    private final int number;
    private Ask ask;
    private Launches.@Nullable Stored launch;
    private @Nullable Integer droppedLaunch;
    private @Nullable KindQueue queue;
    private int used;

    private Progress(Ask ask, Resources size, int number, int used) {
      this.ask = ask;
      this.size = size;
      this.number = number;
      this.used = used;
    }

    /** The ask's launch is dropped some time after the ask's last container has ended. */
    public Ask ask() {
      return ask;
    }

    /** Whether another ask with this key is the same ask, sent again. */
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

    /** How many containers are still to be granted, for this ask and the others of its kind. */
    public long waitingOfKind() {
      return queue == null ? 0 : queue.waiting;
    }

    /** The open asks of this ask's kind that are not paused, the most urgent first. */
    public Stream<Progress> sameKind() {
      return queue == null ? Stream.of() : queue.open.stream();
    }

    public boolean isOpen() {
      return used < ask.count();
    }

    public int left() {
      return ask.count() - used;
    }

    /** The earliest time at which the ask may be granted. */
    public long dueMillis() {
      return requireNonNullElse(ask.notBeforeMillis(), Long.MIN_VALUE);
    }

    public Task nextTask() {
      return ask.task(used);
    }
  }

  /** All that placement looks at in an ask, so asks of one kind are interchangeable there. */
  private record Kind(
      Resources size, Placement placement, String group, int minJava, boolean image, int gangSize) {
    static Kind of(Progress progress) {
      Ask ask = progress.ask();
      Placement where = ask.placement();
      return new Kind(
          progress.size(),
          where,
          groupOf(ask),
          ask.launch() == null ? -1 : ask.launch().minJava(),
          ask.launch() != null && ask.launch().image() != null,
          where.gang() ? ask.count() : 0);
    }

    /** Each instance has volumes of its own, and each service has its own spread and ports. */
    private static String groupOf(Ask ask) {
      Serving serving = ask.launch() == null ? null : ask.launch().serving();
      if (serving != null && !serving.volumes().isEmpty()) {
        return ask.key();
      }
      return ask.placement().spread() == Placement.Spread.NONE
              && (serving == null || serving.fixedPorts().isEmpty())
          ? ""
          : ask.firstTask().name();
    }
  }

  private static final Comparator<Progress> URGENCY =
      Comparator.comparingLong((Progress open) -> -(long) open.ask().priority())
          .thenComparingInt(Progress::number);

  /**
   * The most memory that one kind of ask adds to {@link #pending}. The cap keeps the sum over all
   * apps from overflowing.
   */
  private static final long MAX_PENDING_BYTES = 1L << 48;

  private final Map<String, Progress> byKey = new LinkedHashMap<>();
  private final Map<Kind, KindQueue> queues = new LinkedHashMap<>();
  private final NavigableSet<Progress> paused =
      new TreeSet<>(
          Comparator.comparingLong(Progress::dueMillis).thenComparingInt(Progress::number));
  private final ResourceSum pending = new ResourceSum();

  /** The asks whose launch is not in the spec. Only such launches are ever dropped. */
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

  /** How many kinds the open asks have, including the paused asks. */
  public int kinds() {
    return queues.size();
  }

  /** A number that changes whenever the {@link #heads} may have changed. */
  public long version() {
    return version;
  }

  /** The most urgent open ask of each kind, leaving out paused asks. */
  public List<Progress> heads() {
    List<Progress> heads = new ArrayList<>(queues.size());
    for (KindQueue queue : queues.values()) {
      if (!queue.open.isEmpty()) {
        heads.add(queue.open.first());
      }
    }
    return heads;
  }

  /** The open asks that wait for their time, the soonest first. */
  public SortedSet<Progress> paused() {
    return Collections.unmodifiableSortedSet(paused);
  }

  /**
   * Resumes the paused asks whose time has come. This needs no entry in the journal, since it
   * follows from the clock: the next engine does the same with its own copy.
   */
  public void resumeDue(long nowMillis) {
    while (!paused.isEmpty() && paused.first().dueMillis() <= nowMillis) {
      enqueue(paused.first());
    }
  }

  /**
   * The total size of the containers that are still to be granted. The caller must not change it.
   */
  public ResourceSum waitingSize() {
    return pending;
  }

  /** How many containers all the asks are for, granted or not. */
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

  /**
   * Includes the containers that are still to be granted, so that a grant needs no further memory.
   */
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
      KindQueue queue = queues.computeIfAbsent(Kind.of(progress), first -> new KindQueue(size));
      queue.asks++;
      if (ask.notBeforeMillis() != null && used == 0) {
        paused.add(progress);
      } else {
        enqueue(progress);
      }
    }
    return progress;
  }

  void cancel(String key) {
    Progress ask = requireNonNull(byKey.get(key));
    use(ask, ask.left());
  }

  /** The ask must not be open. */
  void forget(String key) {
    Progress spent = requireNonNull(byKey.remove(key));
    withOwnLaunch.remove(spent);
    asked -= spent.ask.count();
    bytes -= MemoryCosts.ofAsk(spent.ask);
  }

  /**
   * Finds the ask that a grant is for. It is usually the same ask as last time, and checking that
   * first saves the map's cache misses.
   */
  Progress served(String key) {
    if (lastServed == null || !lastServed.isOpen() || !lastServed.ask.key().equals(key)) {
      lastServed = requireNonNull(byKey.get(key));
    }
    return lastServed;
  }

  /** Uses up some containers of an open ask. */
  void use(Progress ask, int count) {
    if (ask.queue == null) {
      // The ask is cancelled while paused, or this copy of the state has no clock to resume it.
      enqueue(ask);
    }
    KindQueue queue = requireNonNull(ask.queue);
    ask.used += count;
    waiting -= count;
    addWaiting(queue, -count);
    if (!ask.isOpen()) {
      version++;
      ask.queue = null;
      queue.open.remove(ask);
      if (--queue.asks == 0) {
        queues.remove(Kind.of(ask));
      }
    }
  }

  private void enqueue(Progress ask) {
    KindQueue queue = requireNonNull(queues.get(Kind.of(ask)));
    paused.remove(ask);
    queue.open.add(ask);
    ask.queue = queue;
    addWaiting(queue, ask.left());
    version++;
  }

  private void addWaiting(KindQueue queue, int count) {
    pending.add(queue.size, -Math.min(queue.waiting, queue.maxCounted));
    queue.waiting += count;
    pending.add(queue.size, Math.min(queue.waiting, queue.maxCounted));
  }

  /** The open asks of one kind. */
  private static final class KindQueue {
    final NavigableSet<Progress> open = new TreeSet<>(URGENCY);
    final Resources size;
    final long maxCounted;
    long waiting;

    /** How many asks are open, including the paused ones, which are not in {@link #open}. */
    int asks;

    KindQueue(Resources size) {
      this.size = size;
      this.maxCounted = MAX_PENDING_BYTES / Math.max(1, size.memoryBytes());
    }
  }
}
