package io.weft.api;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Checks and sorts the groups of a job by what they come after. */
final class TaskGraph {
  private final Map<String, TaskSpec> byName = new HashMap<>();
  private final Map<String, TaskSpec> sorted = new LinkedHashMap<>();
  private final List<String> path = new ArrayList<>();

  private TaskGraph(List<TaskSpec> tasks) {
    for (TaskSpec task : tasks) {
      Checks.require(
          byName.put(task.name(), task) == null, "two tasks are named '" + task.name() + "'");
    }
    tasks.forEach(this::visit);
  }

  static List<TaskSpec> sorted(List<TaskSpec> tasks) {
    return List.copyOf(new TaskGraph(tasks).sorted.values());
  }

  static void check(List<TaskSpec> tasks) {
    TaskGraph graph = new TaskGraph(tasks);
    int longestName = tasks.stream().mapToInt(task -> task.name().length()).max().orElse(0);
    for (TaskSpec task : graph.sorted.values()) {
      for (Input input : task.launch().taskFiles().inputs()) {
        checkInput(task, input, requireNonNull(graph.byName.get(input.group())));
      }
      if (task.rules().when().followsFailure()) {
        Checks.require(
            !task.after().isEmpty(), "'" + task.name() + "' has a 'when', but no 'after'");
        // The launch must be within its limits however many groups fail.
        task.launch()
            .withEnv(When.FAILED_VARIABLE, " ".repeat(When.MAX_FAILED_NAMES * (longestName + 1)));
      }
    }
  }

  private void visit(TaskSpec task) {
    if (sorted.containsKey(task.name())) {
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
      TaskSpec dependency = byName.get(name);
      if (dependency == null) {
        throw new IllegalArgumentException(
            "'" + task.name() + "' comes after '" + name + "', but no task has that name");
      }
      visit(dependency);
    }
    path.remove(path.size() - 1);
    sorted.put(task.name(), task);
  }

  private static void checkInput(TaskSpec reader, Input input, TaskSpec writer) {
    Checks.require(
        !writer.launch().taskFiles().outputs().isEmpty(),
        "'" + reader.name() + "' has inputs from '" + writer.name() + "', which names no outputs");
    Checks.require(
        !input.sameIndex() || reader.count() <= writer.count(),
        "'"
            + reader.name()
            + "' has more tasks than '"
            + writer.name()
            + "', so not each finds one with its index");
  }
}
