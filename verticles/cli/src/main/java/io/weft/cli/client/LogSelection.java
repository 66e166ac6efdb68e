package io.weft.cli.client;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.protocol.TaskNames;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.RolloutReport;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Which of an app's logs a command prints.
 *
 * @param container the only container, or null for all
 * @param task a group or service such as {@code load}, one task such as {@code load[3]} or {@code
 *     load/3}, or null for all
 */
public record LogSelection(@Nullable ContainerId container, @Nullable String task) {
  static final LogSelection ALL = new LogSelection(null, null);

  private static final int MAX_CHOICES = 20;

  /** A task's name in prefixes and notices, which is also a name that selects it. */
  static String nameOf(ContainerReport container) {
    return Objects.toString(container.task(), TaskNames.MASTER);
  }

  boolean includes(ContainerReport each) {
    return (container == null || container.equals(each.id()))
        && (task == null || TaskNames.means(task, each.task()));
  }

  /** Whether this container's task is all that is selected, so that no lines can be mixed. */
  boolean isOnly(ContainerReport each, AppReport app) {
    Task own = each.task();
    boolean oneTask =
        app.tasks().total() == 1
            || (task != null && own != null && (own.count() == 1 || !task.equals(own.name())));
    return container != null || (oneTask && app.master().equals("batch"));
  }

  /**
   * Refuses a selection that the app will never match, and lists the choices.
   *
   * @param declared the size of each group or service in the app's spec
   */
  void check(AppReport app, Supplier<Map<String, Integer>> declared) {
    List<ContainerReport> all = requireNonNull(app.containers());
    if (all.stream().anyMatch(this::includes) || equals(ALL)) {
      return;
    }
    if (container != null) {
      throw Refusal.notFound(
          "%s has no container %s%s; 'weft status %1$s' lists them"
              .formatted(app.id(), container, task == null ? "" : " of the task '" + task + "'"));
    }
    Map<String, Integer> sizes = new TreeMap<>(declared.get());
    all.stream()
        .map(ContainerReport::task)
        .filter(Objects::nonNull)
        .forEach(seen -> sizes.merge(seen.name(), seen.count(), Math::max));
    if (!TaskNames.MASTER.equals(task)
        && sizes.entrySet().stream()
            .noneMatch(group -> namesAny(group.getKey(), group.getValue()))) {
      throw Refusal.invalid(app.id() + " has no task '" + task + "'; " + choices(sizes));
    }
  }

  /**
   * The ended instances that a tail of a service leaves out. An ended instance stays only if it is
   * the last with its index, the service still wants that index, and no later instance is ready
   * there. An earlier one is what a failing update has yet to replace.
   */
  Set<ContainerId> formerInstances(AppReport app) {
    RolloutReport rollout = app.rollout();
    if (rollout == null || container != null) {
      return Set.of();
    }
    Map<String, ContainerId> lastEnded = new HashMap<>();
    Set<ContainerId> former = new HashSet<>();
    for (ContainerReport each : requireNonNull(app.containers())) {
      Task instance = each.task();
      if (instance == null) {
        continue;
      }
      String place = TaskNames.indexed(instance.name(), instance.index());
      if (each.state() == ContainerState.ENDED) {
        former.add(each.id());
        if ((includes(each) && task != null && !task.equals(instance.name()))
            || isWanted(instance, rollout)) {
          lastEnded.put(place, each.id());
        }
      } else if (each.ready()) {
        lastEnded.remove(place);
      }
    }
    lastEnded.values().forEach(former::remove);
    return former;
  }

  /** A service that is scaled to zero still shows what its first instance printed last. */
  private static boolean isWanted(Task instance, RolloutReport rollout) {
    return rollout.services().stream()
        .anyMatch(
            service ->
                service.name().equals(instance.name())
                    && instance.index() < Math.max(1, service.instances()));
  }

  private boolean namesAny(String group, int size) {
    return IntStream.range(0, Math.max(1, size))
        .anyMatch(index -> TaskNames.means(requireNonNull(task), group, index));
  }

  private static String choices(Map<String, Integer> sizes) {
    if (sizes.isEmpty()) {
      return "it has started none yet";
    }
    return "it has "
        + sizes.entrySet().stream()
            .limit(MAX_CHOICES)
            .map(group -> choice(group.getKey(), group.getValue()))
            .collect(Collectors.joining(", "))
        + (sizes.size() > MAX_CHOICES ? " and " + (sizes.size() - MAX_CHOICES) + " more" : "");
  }

  private static String choice(String group, int size) {
    return size <= 1
        ? group
        : group
            + " ("
            + TaskNames.indexed(group, 0)
            + " to "
            + TaskNames.indexed(group, size - 1)
            + ")";
  }
}
