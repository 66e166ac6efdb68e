package io.weft.protocol.report;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Sums up each group of a job from its containers. */
public final class GroupSummary {
  private final AppSnapshot app;
  private final Map<String, List<Container>> byGroup;
  private final Set<String> skipped = new HashSet<>();

  /** The groups that have ended without any failure in them or before them. */
  private final Set<String> faultless = new HashSet<>();

  private GroupSummary(AppSnapshot app) {
    this.app = app;
    this.byGroup =
        app.containers().stream()
            .filter(each -> each.task() != null)
            .collect(Collectors.groupingBy(each -> requireNonNull(each.task()).name()));
  }

  /** Each group follows those that it comes after. An app that is no job has none. */
  public static List<GroupReport> of(AppSnapshot app) {
    return app.spec().tasks().isEmpty()
        ? List.of()
        : app.spec().tasksInOrder().stream().map(new GroupSummary(app)::report).toList();
  }

  /**
   * Finds the tasks that have not succeeded and whose latest attempt has failed, and returns those
   * attempts by group and index. An attempt that Weft itself has stopped has not failed.
   */
  public static List<ContainerReport> failedTasks(AppReport app) {
    Set<String> independent =
        requireNonNullElse(app.groups(), List.<GroupReport>of()).stream()
            .filter(group -> !group.gang())
            .map(GroupReport::task)
            .collect(Collectors.toSet());
    return failedTasks(requireNonNull(app.containers()), independent::contains);
  }

  /** A gang repeats even the members that have succeeded, and so may a user's master. */
  private static List<ContainerReport> failedTasks(
      List<ContainerReport> oldestFirst, Predicate<String> successIsFinal) {
    Map<Task, ContainerReport> deciding =
        new TreeMap<>(Comparator.comparing(Task::name).thenComparingInt(Task::index));
    for (ContainerReport attempt : oldestFirst) {
      if (attempt.task() != null) {
        boolean keepsSuccess = successIsFinal.test(attempt.task().name());
        // A speculative copy counts only if it succeeds.
        deciding.merge(
            attempt.task(),
            attempt,
            (older, newer) ->
                (keepsSuccess && older.succeeded())
                        || (isCopyOf(older, newer) && !newer.succeeded())
                    ? older
                    : newer);
      }
    }
    return deciding.values().stream().filter(GroupSummary::hasFailed).toList();
  }

  private GroupReport report(TaskSpec group) {
    List<Container> attempts = byGroup.getOrDefault(group.name(), List.of());
    boolean isSkipped = attempts.isEmpty() && isSkipped(group);
    if (isSkipped) {
      skipped.add(group.name());
    }
    if (faultless.containsAll(group.after()) && (isSkipped || isDone(group, attempts))) {
      faultless.add(group.name());
    }
    List<ContainerReport> failed =
        failedTasks(
            attempts.stream()
                .map(each -> ContainerReport.of(each, Usage.NONE, null, null))
                .toList(),
            name -> !group.placement().gang());
    return new GroupReport(
        group.name(),
        group.placement().gang(),
        isSkipped,
        failed.size(),
        failed.stream()
            .sorted(Comparator.comparingLong(each -> requireNonNull(each.endedAtMillis())))
            .limit(GroupReport.MAX_NAMED)
            .toList(),
        app.state().isFinal() ? SizeAdvisor.of(group, attempts) : null);
  }

  /** Until the app ends, only its master knows whether a task has failed for good. */
  private boolean isSkipped(TaskSpec group) {
    if (group.after().isEmpty() || isDone(group, List.of())) {
      return false;
    }
    return switch (group.rules().when()) {
      case ALWAYS -> false;
      case FAILED -> faultless.containsAll(group.after());
      case SUCCEEDED ->
          app.state() == AppState.FAILED || group.after().stream().anyMatch(skipped::contains);
    };
  }

  private boolean isDone(TaskSpec group, List<Container> attempts) {
    BitSet done = new BitSet();
    attempts.stream()
        .filter(each -> each.exit() != null && each.exit().succeeded())
        .forEach(each -> done.set(requireNonNull(each.task()).index()));
    return done.cardinality() + app.inherited().getOrDefault(group.name(), 0) == group.count();
  }

  /** A retry is granted only after the attempt before it has ended. */
  private static boolean isCopyOf(ContainerReport older, ContainerReport newer) {
    return newer.grantedAtMillis() < requireNonNullElse(older.endedAtMillis(), Long.MAX_VALUE);
  }

  private static boolean hasFailed(ContainerReport attempt) {
    ExitCause cause = attempt.cause();
    return cause != null
        && !attempt.succeeded()
        && cause != ExitCause.KILLED
        && (cause == ExitCause.NODE_LOST || !cause.isClustersDoing());
  }
}
