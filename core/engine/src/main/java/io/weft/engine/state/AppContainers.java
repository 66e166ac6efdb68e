package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Resources;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Every container that one app has had, and the totals that follow from them. */
public final class AppContainers {
  private final NavigableMap<ContainerId, Container> all = new TreeMap<>();
  private final NavigableMap<ContainerId, Container> live = new TreeMap<>();
  private Resources allocated = Resources.NONE;
  private @Nullable ContainerId master;
  private int masterAttempts;
  private int masterFailures;
  private long tasksSucceeded;
  private long tasksFailed;
  private boolean workStarted;

  public NavigableMap<ContainerId, Container> all() {
    return Collections.unmodifiableNavigableMap(all);
  }

  public Container get(ContainerId id) {
    return requireNonNull(all.get(id));
  }

  /** A copy, so that the caller may end containers as it goes. */
  public List<Container> live() {
    return List.copyOf(live.values());
  }

  /** Those without the master's. */
  public List<Container> liveTasks() {
    return live.values().stream().filter(container -> container.task() != null).toList();
  }

  public int liveCount() {
    return live.size();
  }

  public Resources allocated() {
    return allocated;
  }

  /** The current master's container. Calls from any other are refused. */
  public Optional<Container> master() {
    return Optional.ofNullable(master).map(this::get);
  }

  public int masterAttempts() {
    return masterAttempts;
  }

  /** Masters that ended through their own fault. */
  public int masterFailures() {
    return masterFailures;
  }

  public long tasksSucceeded() {
    return tasksSucceeded;
  }

  public long tasksFailed() {
    return tasksFailed;
  }

  boolean workStarted() {
    return workStarted;
  }

  /** Adds a container in any state, or moves a live one on to its next state. */
  void put(Container container) {
    boolean isMaster = container.task() == null;
    if (all.put(container.id(), container) == null && isMaster) {
      masterAttempts++;
    }
    if (live.remove(container.id()) != null) {
      allocated = allocated.minus(container.resources());
    }
    workStarted |= container.pid() != null && !container.resources().equals(Resources.NONE);
    Exit exit = container.exit();
    if (isMaster) {
      master = exit == null ? container.id() : null;
    }
    if (exit == null) {
      live.put(container.id(), container);
      allocated = allocated.plus(container.resources());
    } else if (isMaster) {
      masterFailures += exit.cause().isNodesDoing() ? 0 : 1;
    } else {
      countTask(container, 1);
    }
  }

  /** Drops a task's container that has ended, as if it had never been. */
  void forget(ContainerId id) {
    countTask(requireNonNull(all.remove(id)), -1);
  }

  /** One that was told to stop has not failed. */
  private void countTask(Container ended, int sign) {
    if (requireNonNull(ended.exit()).succeeded()) {
      tasksSucceeded += sign;
    } else if (ended.stopCause() == null) {
      tasksFailed += sign;
    }
  }
}
