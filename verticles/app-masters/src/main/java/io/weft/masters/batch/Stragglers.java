package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Task;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the tasks that run much longer than their siblings, in the groups that speculate. Nothing
 * here is saved, so a new master times each container from zero.
 */
final class Stragglers {
  /** {@code sinceMillis} is when the container began to run, and counts only once it has. */
  private record Timed(Container container, long sinceMillis) {
    boolean runs() {
      return container.state() == ContainerState.RUNNING;
    }
  }

  private final Map<ContainerId, Timed> live = new TreeMap<>();
  private final Set<String> copied = new HashSet<>();
  private final BatchPlan plan;

  Stragglers(BatchPlan plan) {
    this.plan = plan;
  }

  void changed(Container container, long nowMillis) {
    if (speculates(container)) {
      live.merge(
          container.id(),
          new Timed(container, nowMillis),
          (before, now) -> before.runs() ? before : now);
    }
  }

  /** Returns whether the task is settled and was copied, so that an ask for it may be left over. */
  boolean ended(Container container) {
    live.remove(container.id());
    Task task = requireNonNull(container.task());
    if (!speculates(container) || !groupOf(container).isSettled(task)) {
      return false;
    }
    return copied.remove(TaskGroup.copyKey(task)) || TaskGroup.isCopy(container);
  }

  /** Returns the containers whose task another container has settled. Each is returned once. */
  List<ContainerId> takeRedundant() {
    List<ContainerId> redundant =
        live.values().stream()
            .map(Timed::container)
            .filter(each -> groupOf(each).isSettled(requireNonNull(each.task())))
            .map(Container::id)
            .toList();
    redundant.forEach(live::remove);
    return redundant;
  }

  /** Returns the asks for copies of the stragglers. Each is returned once. */
  List<Ask> takeCopies(long nowMillis) {
    return live.values().stream()
        .filter(
            each ->
                each.runs()
                    && !TaskGroup.isCopy(each.container())
                    && plan.mayAskFor(groupOf(each.container()))
                    && groupOf(each.container()).isStraggler(nowMillis - each.sinceMillis()))
        .map(each -> groupOf(each.container()).copyOf(each.container()))
        .filter(ask -> copied.add(ask.key()))
        .map(plan::withFailures)
        .toList();
  }

  private boolean speculates(Container container) {
    return plan.group(requireNonNull(container.task()).name()).spec().rules().speculate();
  }

  /** The cast is safe, because a gang never speculates. */
  private TaskGroup groupOf(Container container) {
    return (TaskGroup) plan.group(requireNonNull(container.task()).name());
  }
}
