package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Resources;
import io.weft.api.Task;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every container that one app has had, and the totals that follow from them. */
public final class AppContainers {
  /** Orders the containers that have saved files by task, and then by age. */
  private record SavedKey(String group, int index, long number) {}

  private static final Comparator<SavedKey> BY_TASK =
      Comparator.comparing(SavedKey::group)
          .thenComparingInt(SavedKey::index)
          .thenComparingLong(SavedKey::number);

  private final ContainerList all = new ContainerList();

  /** Which containers are live, by their position in {@link #all}. */
  private final BitSet live = new BitSet();

  private final NavigableMap<SavedKey, Container> withSavedFiles = new TreeMap<>(BY_TASK);
  private final ResourceSum allocated = new ResourceSum();

  /** For each gang, the indexes of the tasks whose latest attempt has succeeded. */
  private final Map<String, BitSet> gangSuccesses = new HashMap<>();

  private long exitBytes;
  private int liveCount;
  private @Nullable ContainerId master;
  private int masterAttempts;
  private int masterFailures;
  private long tasksSucceeded;
  private long tasksFailed;
  private boolean workStarted;

  AppContainers(AppSpec spec) {
    spec.tasks().stream()
        .filter(task -> task.placement().gang())
        .forEach(gang -> gangSuccesses.put(gang.name(), new BitSet()));
  }

  /** Oldest first. */
  public List<Container> all() {
    return all;
  }

  /** The container with this id and all newer ones. */
  public List<Container> from(ContainerId first) {
    return all.subList(all.firstFrom(first), all.size());
  }

  public Optional<Container> find(ContainerId id) {
    int position = all.positionOf(id);
    return position < 0 ? Optional.empty() : Optional.of(all.get(position));
  }

  public Container get(ContainerId id) {
    return all.get(all.positionOf(id));
  }

  /** Returns a copy, so the caller may end containers while it iterates. */
  public List<Container> live() {
    return live.stream().mapToObj(all::get).toList();
  }

  /** The live containers, without the master's. */
  public List<Container> liveTasks() {
    return live.stream().mapToObj(all::get).filter(container -> container.task() != null).toList();
  }

  /** The live containers, newest first. */
  public Stream<Container> newestFirst() {
    return IntStream.iterate(
            live.length() - 1,
            position -> position >= 0,
            position -> live.previousSetBit(position - 1))
        .mapToObj(all::get);
  }

  public int liveCount() {
    return liveCount;
  }

  /** The running total itself, which the caller must not change. */
  public ResourceSum allocated() {
    return allocated;
  }

  /** The current master's container. Calls from an earlier master are refused. */
  public Optional<Container> master() {
    return Optional.ofNullable(master).map(this::get);
  }

  public boolean hasMaster() {
    return master != null;
  }

  public int masterAttempts() {
    return masterAttempts;
  }

  /** How many masters have ended through their own fault. */
  public int masterFailures() {
    return masterFailures;
  }

  /** Whether a group of the app's spec is a gang. */
  public boolean isGang(String group) {
    return gangSuccesses.containsKey(group);
  }

  public long tasksSucceeded() {
    return tasksSucceeded;
  }

  public long tasksFailed() {
    return tasksFailed;
  }

  /**
   * The containers that have saved outputs or a checkpoint, for a range of a group's tasks. They
   * are ordered by task, and then by age.
   */
  public Collection<Container> withSavedFiles(String group, int firstIndex, int lastIndex) {
    return Collections.unmodifiableCollection(
        withSavedFiles
            .subMap(
                new SavedKey(group, firstIndex, 0), new SavedKey(group, lastIndex, Long.MAX_VALUE))
            .values());
  }

  void snapshot(Consumer<Image> images) {
    all.snapshot(images);
  }

  long bytes() {
    return (long) all.size() * MemoryCosts.CONTAINER_BYTES + exitBytes;
  }

  boolean workStarted() {
    return workStarted;
  }

  /** Adds a container in any state, or moves a live one on to its next state. */
  void put(Container container) {
    boolean isMaster = container.task() == null;
    int before = all.size();
    int position = all.put(container);
    if (position == before && isMaster) {
      masterAttempts++;
    }
    if (live.get(position)) {
      live.clear(position);
      liveCount--;
      allocated.add(container.resources(), -1);
    }
    workStarted |= container.pid() != null && !container.resources().equals(Resources.NONE);
    Exit exit = container.exit();
    exitBytes += exit == null ? 0 : MemoryCosts.ofEnd(container, exit);
    if (exit != null && exit.saved() != null) {
      Optional.ofNullable(container.task())
          .ifPresent(
              task ->
                  withSavedFiles.put(
                      new SavedKey(task.name(), task.index(), container.id().number()), container));
    }
    if (isMaster) {
      master = exit == null ? container.id() : null;
    }
    if (exit == null) {
      live.set(position);
      liveCount++;
      allocated.add(container.resources(), 1);
    } else if (isMaster) {
      masterFailures += exit.isClustersDoing() ? 0 : 1;
    } else {
      countTask(container, 1);
    }
    if (!gangSuccesses.isEmpty()) {
      recountGang(container);
    }
  }

  /** A gang's task that had succeeded stops counting as done when the gang starts again. */
  private void recountGang(Container container) {
    Task task = container.task();
    BitSet successes = task == null ? null : gangSuccesses.get(task.name());
    if (task != null && successes != null) {
      tasksSucceeded -= successes.get(task.index()) ? 1 : 0;
      successes.set(task.index(), container.exit() != null && container.exit().succeeded());
    }
  }

  /** Removes ended tasks' containers, also from the totals. */
  void forget(List<ContainerId> ids) {
    for (ContainerId id : ids) {
      Container ended = get(id);
      countTask(ended, -1);
      exitBytes -= MemoryCosts.ofEnd(ended, requireNonNull(ended.exit()));
    }
    Set<ContainerId> gone = Set.copyOf(ids);
    all.drop(gone);
    withSavedFiles.values().removeIf(container -> gone.contains(container.id()));
    live.clear();
    IntStream.range(0, all.size())
        .filter(position -> all.get(position).exit() == null)
        .forEach(live::set);
  }

  private void countTask(Container ended, int sign) {
    if (requireNonNull(ended.exit()).succeeded()) {
      tasksSucceeded += sign;
    } else if (ended.hasFailed()) {
      tasksFailed += sign;
    }
  }
}
