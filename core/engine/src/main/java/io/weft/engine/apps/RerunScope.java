package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which tasks of an ended job run again, and says so in words. */
final class RerunScope {
  private static final int MAX_NAMED_TASKS = 10;
  private static final int MAX_LINES = 20;

  private final Outputs outputs;
  private final App app;
  private final boolean onlyFailed;
  private final Map<String, BitSet> inherited;
  private final List<String> repeated = new ArrayList<>();

  RerunScope(Outputs outputs, App app, boolean onlyFailed) {
    this.outputs = outputs;
    this.app = app;
    this.onlyFailed = onlyFailed;
    this.inherited = onlyFailed ? outputs.succeeded(app) : new TreeMap<>();
    dropWhatFollowedAFailure();
  }

  /** What the new app inherits, or null if it runs everything. */
  Entry.@Nullable Origin origin() {
    Map<String, Integer> byGroup = Outputs.counts(inherited);
    long tasks = byGroup.values().stream().mapToLong(Integer::longValue).sum();
    return onlyFailed ? new Entry.Origin(app.id(), tasks, repeated, byGroup) : null;
  }

  /** A line for each group that runs again, such as {@code 2 of 9 tasks of fit: fit[3], fit[7]}. */
  List<String> describe() {
    List<TaskSpec> groups =
        app.spec().tasksInOrder().stream().filter(group -> left(group) > 0).toList();
    Map<String, String> items = new HashMap<>();
    if (onlyFailed) {
      outputs
          .attempts(app)
          .filter(each -> each.exit() != null && each.exit().item() != null)
          .forEach(
              each -> items.put(String.valueOf(each.task()), requireNonNull(each.exit()).item()));
    }
    Stream<String> more =
        groups.size() > MAX_LINES
            ? Stream.of((groups.size() - MAX_LINES) + " more groups")
            : Stream.of();
    return Stream.concat(groups.stream().limit(MAX_LINES).map(group -> line(group, items)), more)
        .toList();
  }

  /**
   * A clean-up runs again whole. So does a group after one that failed: only a clean-up can have
   * let it run, and its results are those of a failed run.
   */
  private void dropWhatFollowedAFailure() {
    Set<String> ran =
        outputs
            .attempts(app)
            .map(each -> requireNonNull(each.task()).name())
            .collect(Collectors.toSet());
    Set<String> failedOrLater = new HashSet<>();
    for (TaskSpec group : app.spec().tasksInOrder()) {
      boolean afterFailure = group.after().stream().anyMatch(failedOrLater::contains);
      if (afterFailure || (left(group) > 0 && ran.contains(group.name()))) {
        failedOrLater.add(group.name());
      }
      if ((afterFailure && inherited.containsKey(group.name()))
          || group.rules().when().followsFailure()) {
        inherited.remove(group.name());
        repeated.add(group.name());
      }
    }
  }

  private String line(TaskSpec group, Map<String, String> items) {
    int left = left(group);
    String condition = group.rules().when() == When.FAILED ? ", if something before it fails" : "";
    if (group.count() == 1) {
      return named(group, 0, items) + condition;
    }
    if (left == group.count()) {
      return "all " + left + " tasks of " + group.name() + condition;
    }
    String line = left + " of " + group.count() + " tasks of " + group.name();
    BitSet done = requireNonNull(inherited.get(group.name()));
    return left > MAX_NAMED_TASKS
        ? line
        : IntStream.range(0, group.count())
            .filter(index -> !done.get(index))
            .mapToObj(index -> named(group, index, items))
            .collect(Collectors.joining(", ", line + ": ", ""));
  }

  private static String named(TaskSpec group, int index, Map<String, String> items) {
    String task = new Task(group.name(), index, group.count(), 1).toString();
    return items.containsKey(task) ? task + " (item: " + items.get(task) + ")" : task;
  }

  private int left(TaskSpec group) {
    return group.count() - inherited.getOrDefault(group.name(), new BitSet()).cardinality();
  }
}
