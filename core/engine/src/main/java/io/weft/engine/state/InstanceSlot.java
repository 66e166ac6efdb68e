package io.weft.engine.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Container;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * One index of a service that the spec wants filled, and that has had an instance.
 *
 * @param service the service in the current revision
 * @param index the position in the service
 * @param containers the containers that the app still lists for this index, oldest first
 */
public record InstanceSlot(ServiceSpec service, int index, List<Container> containers) {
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
    Map<String, Map<Integer, List<Container>>> byName = new TreeMap<>();
    for (Container container : app.containers().all()) {
      Task task = container.task();
      if (task != null && filter.test(task)) {
        byName
            .computeIfAbsent(task.name(), name -> new TreeMap<>())
            .computeIfAbsent(task.index(), index -> new ArrayList<>())
            .add(container);
      }
    }
    for (ServiceSpec service : app.spec().services()) {
      byName
          .getOrDefault(service.name(), Map.of())
          .forEach(
              (index, containers) -> {
                if (app.slots().wants(service, index)) {
                  slots.add(new InstanceSlot(service, index, containers));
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

  /** The holder's task. */
  public Task task() {
    return requireNonNull(holder().task());
  }
}
