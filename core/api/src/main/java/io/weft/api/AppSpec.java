package io.weft.api;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a user submits.
 *
 * @param name for people; it need not be unique
 * @param queue the queue that the user wants, or null to leave it to the scheduler
 * @param priority the higher goes first
 * @param tasks the groups of tasks
 */
public record AppSpec(String name, @Nullable String queue, int priority, List<TaskSpec> tasks) {
  public static final int MAX_NAME_LENGTH = 128;
  private static final int MAX_GROUPS = 1000;

  public AppSpec {
    Checks.label("the app's name", name, MAX_NAME_LENGTH);
    if (queue != null) {
      Checks.label("the queue's name", queue, MAX_NAME_LENGTH);
    }
    tasks = List.copyOf(tasks);
    Checks.range("the number of task groups", tasks.size(), 1, MAX_GROUPS);
    Checks.range(
        "the number of tasks", tasks.stream().mapToLong(TaskSpec::count).sum(), 1, Ask.MAX_COUNT);
    checkOrder(tasks);
  }

  /** Every upload that its tasks use. */
  public List<FileRef> files() {
    return tasks.stream().flatMap(task -> task.launch().files().stream()).distinct().toList();
  }

  private static void checkOrder(List<TaskSpec> tasks) {
    Map<String, TaskSpec> byName = new HashMap<>();
    for (TaskSpec task : tasks) {
      Checks.require(
          byName.put(task.name(), task) == null, "two tasks are named '" + task.name() + "'");
    }
    Set<String> acyclic = new HashSet<>();
    tasks.forEach(task -> visit(task, byName, new ArrayList<>(), acyclic));
  }

  private static void visit(
      TaskSpec task, Map<String, TaskSpec> byName, List<String> path, Set<String> acyclic) {
    if (acyclic.contains(task.name())) {
      return;
    }
    int firstVisit = path.indexOf(task.name());
    path.add(task.name());
    if (firstVisit >= 0) {
      throw new IllegalArgumentException(
          "tasks wait for each other: "
              + String.join(" after ", path.subList(firstVisit, path.size())));
    }
    for (String name : task.after()) {
      TaskSpec earlier = byName.get(name);
      if (earlier == null) {
        throw new IllegalArgumentException(
            "'" + task.name() + "' comes after '" + name + "', but no task has that name");
      }
      visit(earlier, byName, path, acyclic);
    }
    path.remove(path.size() - 1);
    acyclic.add(task.name());
  }
}
