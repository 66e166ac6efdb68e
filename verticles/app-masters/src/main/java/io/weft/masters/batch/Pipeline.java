package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.weft.api.TaskSpec;
import io.weft.api.When;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides when each group begins, by its {@code after} and its {@code when}. A group is judged only
 * once all groups before it are over, and those never change again. So a new master comes to the
 * same decisions, and nothing here is saved.
 */
final class Pipeline {
  /**
   * How a group is over: it has succeeded, failed, or been skipped.
   *
   * @param failures the groups that have failed, among this one and all before it
   */
  private record Ending(boolean succeeded, List<String> failures) {}

  private final List<Group> inOrder;

  /** For each group that has begun, the groups before it that have failed. */
  private final Map<String, List<String>> begun = new HashMap<>();

  private final Map<String, Ending> over = new HashMap<>();

  /** The groups that were stopped, and can have no container any more. */
  private final Set<String> emptied = new HashSet<>();

  /** The groups that are over, but whose losing copies a clean-up waits for. */
  private final Set<String> awaited = new HashSet<>();

  Pipeline(List<Group> inOrder) {
    this.inOrder = inOrder;
  }

  /** Returns the groups that begin now. Call this whenever a group may be over. */
  List<Group> advance() {
    List<Group> beginning = new ArrayList<>();
    for (Group group : inOrder) {
      TaskSpec spec = group.spec();
      if (!isOver(group) && !hasBegun(group) && over.keySet().containsAll(spec.after())) {
        List<String> failures =
            bounded(spec.after().stream().flatMap(name -> ending(name).failures().stream()));
        if (!isDue(spec, failures)) {
          over.put(spec.name(), new Ending(false, failures));
        } else if (!awaitCopiesBefore(spec)) {
          begun.put(spec.name(), failures);
          beginning.add(group);
        }
      }
      if (isRunning(group) && (!group.isUnderWay() || emptied.contains(spec.name()))) {
        end(group);
      }
    }
    return beginning;
  }

  boolean hasBegun(Group group) {
    return begun.containsKey(group.spec().name());
  }

  boolean isOver(Group group) {
    return over.containsKey(group.spec().name());
  }

  boolean isRunning(Group group) {
    return hasBegun(group) && !isOver(group);
  }

  /** The groups that had failed before this one began. */
  List<String> failuresBefore(Group group) {
    return requireNonNull(begun.get(group.spec().name()));
  }

  boolean awaitsAny() {
    return !awaited.isEmpty();
  }

  /** Whether a clean-up waits for this group to be emptied, although all its tasks are settled. */
  boolean isAwaited(Group group) {
    return awaited.contains(group.spec().name());
  }

  void onEmptied(String group) {
    emptied.add(group);
    awaited.remove(group);
  }

  /**
   * An earlier master has begun this group. So it had emptied all groups before any clean-up that
   * is this group or comes before it.
   */
  void onBegunEarlier(Group group) {
    Stream.concat(Stream.of(group), before(group.spec()).stream())
        .map(Group::spec)
        .filter(spec -> spec.rules().when().followsFailure())
        .flatMap(cleanUp -> before(cleanUp).stream())
        .forEach(each -> onEmptied(each.spec().name()));
  }

  /** Returns whether this is a clean-up that must wait, since a losing copy may still run. */
  private boolean awaitCopiesBefore(TaskSpec spec) {
    if (!spec.rules().when().followsFailure()) {
      return false;
    }
    List<String> speculating =
        before(spec).stream()
            .filter(each -> each.spec().rules().speculate() && hasBegun(each))
            .map(each -> each.spec().name())
            .filter(name -> !emptied.contains(name))
            .toList();
    awaited.addAll(speculating);
    return !speculating.isEmpty();
  }

  /** The groups that this one comes after, directly or through other groups. */
  private List<Group> before(TaskSpec spec) {
    Set<String> names = new HashSet<>(spec.after());
    for (int n = inOrder.size() - 1; n >= 0; n--) {
      TaskSpec earlier = inOrder.get(n).spec();
      if (names.contains(earlier.name())) {
        names.addAll(earlier.after());
      }
    }
    return inOrder.stream().filter(each -> names.contains(each.spec().name())).toList();
  }

  private boolean isDue(TaskSpec spec, List<String> failures) {
    return switch (spec.rules().when()) {
      case SUCCEEDED -> spec.after().stream().allMatch(name -> ending(name).succeeded());
      case FAILED -> !failures.isEmpty();
      case ALWAYS -> true;
    };
  }

  private void end(Group group) {
    String name = group.spec().name();
    Stream<String> own = group.hasSucceeded() ? Stream.of() : Stream.of(name);
    over.put(
        name,
        new Ending(
            group.hasSucceeded(), bounded(Stream.concat(failuresBefore(group).stream(), own))));
  }

  private Ending ending(String group) {
    return requireNonNull(over.get(group));
  }

  private static List<String> bounded(Stream<String> names) {
    return names.distinct().limit(When.MAX_FAILED_NAMES).toList();
  }
}
