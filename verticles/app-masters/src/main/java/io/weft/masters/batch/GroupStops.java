package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Empties the groups that were cut short or have losing copies, so that no clean-up runs beside
 * their tasks. A group is empty once its asks are cancelled and its containers have ended. Nothing
 * here is saved, since a new master is told of every open ask and live container again.
 */
final class GroupStops {
  /** What must go before a group is empty. */
  record Stop(String group, List<String> asks, List<ContainerId> containers) {}

  private static final class Held {
    /** The asks that may be open, each with the index of its last task. */
    final SortedMap<String, Integer> asks = new TreeMap<>();

    final Set<ContainerId> live = new TreeSet<>();
    boolean stopping;
    boolean cancelled;
  }

  private final Map<String, Held> byGroup = new HashMap<>();

  /** {@code waiting} has the next task of each ask that an earlier master left open. */
  GroupStops(Map<String, Task> waiting) {
    waiting.forEach((key, next) -> held(next.name()).asks.put(key, next.count() - 1));
  }

  void asked(Ask ask) {
    held(ask.firstTask().name()).asks.put(ask.key(), ask.task(ask.count() - 1).index());
  }

  /** Returns whether the container must stop, since it was granted as its group was stopped. */
  boolean changed(Container container) {
    Held group = held(requireNonNull(container.task()).name());
    return group.live.add(container.id()) && group.stopping;
  }

  void ended(Container container) {
    Task task = requireNonNull(container.task());
    Held group = held(task.name());
    group.live.remove(container.id());
    group.asks.remove(requireNonNull(container.ask()), task.index());
  }

  /** The asks that may be open for a task's copy or retry. */
  List<String> asksToRepeat(Task task) {
    String prefix = TaskGroup.keyPrefix(task);
    return List.copyOf(
        held(task.name()).asks.subMap(prefix, prefix + Character.MAX_VALUE).keySet());
  }

  /**
   * Begins to stop a group, unless that has begun. There is always an ask to cancel, because only
   * the answer shows that the master has been told of every grant.
   */
  Optional<Stop> begin(String name) {
    Held group = held(name);
    if (group.stopping) {
      return Optional.empty();
    }
    group.stopping = true;
    List<String> asks = group.asks.isEmpty() ? List.of(name) : List.copyOf(group.asks.keySet());
    return Optional.of(new Stop(name, asks, List.copyOf(group.live)));
  }

  void onCancelled(String name) {
    held(name).cancelled = true;
  }

  boolean isEmpty(String name) {
    return held(name).cancelled && held(name).live.isEmpty();
  }

  private Held held(String name) {
    return byGroup.computeIfAbsent(name, first -> new Held());
  }
}
