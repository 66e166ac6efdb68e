package io.weft.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * One index of a group that should be filled, and that has had an instance.
 *
 * @param group what should run there
 * @param index the position in the service
 * @param containers the containers that the app still lists for this index, oldest first
 */
public record InstanceSlot(InstanceGroup group, int index, List<Container> containers) {
  /** Identifies a slot within its app. A canary has a slot of its own beside the stable one. */
  public record Key(String service, int index, boolean canary) {
    public static Key of(App app, Task task) {
      return new Key(task.name(), task.index(), app.isCanary(task));
    }

    public boolean isInGroupOf(Key other) {
      return service.equals(other.service) && canary == other.canary;
    }
  }

  private static final Comparator<Container> HOLDER_LAST =
      Comparator.comparing(InstanceSlot::isStaying)
          .thenComparingLong(each -> requireNonNullElse(each.endedAtMillis(), Long.MAX_VALUE))
          .thenComparing(Container::id);

  /** An app's slots, in the spec's order. An app that has ended or runs no services has none. */
  public static List<InstanceSlot> of(App app) {
    return of(app, task -> true);
  }

  /** Some of an app's slots. The filter must give one answer for all tasks of a slot. */
  public static List<InstanceSlot> of(App app, Predicate<Task> filter) {
    List<InstanceSlot> slots = new ArrayList<>();
    if (app.hasEnded() || !app.spec().hasServices()) {
      return slots;
    }
    Map<String, Map<Integer, List<Container>>> regular = new TreeMap<>();
    Map<String, Map<Integer, List<Container>>> ofCanaries = new TreeMap<>();
    for (Container container : app.containers().all()) {
      Task task = container.task();
      if (task != null && filter.test(task)) {
        (app.isCanary(task) ? ofCanaries : regular)
            .computeIfAbsent(task.name(), name -> new TreeMap<>())
            .computeIfAbsent(task.index(), index -> new ArrayList<>())
            .add(container);
      }
    }
    for (InstanceGroup group : InstanceGroup.of(app)) {
      (group.canary() ? ofCanaries : regular)
          .getOrDefault(group.service().name(), Map.of())
          .forEach(
              (index, containers) -> {
                if (app.slots().wants(group.service(), index)) {
                  slots.add(new InstanceSlot(group, index, containers));
                }
              });
    }
    return slots;
  }

  /** Whether a container is live and has not been told to stop. */
  public static boolean isStaying(Container container) {
    return container.exit() == null && container.stopCause() == null;
  }

  /**
   * The instance that holds the slot's room: the newest that is staying, or else the last to end.
   */
  public Container holder() {
    return Collections.max(containers, HOLDER_LAST);
  }

  /** Whether the slot's next instance has to wait for room like a new one. */
  public boolean hasGivenUpRoom() {
    ExitCause cause = holder().stopCause();
    return cause == ExitCause.PREEMPTED || cause == ExitCause.SCALED_DOWN;
  }

  /** The holder's task. */
  public Task task() {
    return requireNonNull(holder().task());
  }
}
