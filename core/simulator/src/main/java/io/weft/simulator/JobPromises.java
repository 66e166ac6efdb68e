package io.weft.simulator;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.engine.state.App;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Checks that a job's attempts follow its rules for retries and gangs. */
final class JobPromises {
  private final Timeline time;
  private final App app;

  JobPromises(Timeline time, App app) {
    this.time = time;
    this.app = app;
  }

  /** Checks every task of the job. {@code killed} says that the job's owner has killed it. */
  void audit(boolean killed) {
    boolean allSucceeded = true;
    boolean mustFail = false;
    for (TaskSpec group : app.spec().tasks()) {
      // A gang is retried as one unit. Any other task is a unit by itself.
      Map<Integer, List<Container>> units =
          app.containers().all().stream()
              .filter(each -> each.task() != null && each.task().name().equals(group.name()))
              .collect(
                  groupingBy(
                      each -> group.placement().gang() ? 0 : taskOf(each).index(),
                      TreeMap::new,
                      toList()));
      boolean mayBeStopped = killed || mayBeCutShort(app, group.name());
      long succeeded =
          units.values().stream().mapToLong(unit -> audit(group, unit, mayBeStopped)).sum();
      // What runs only after a failure cannot change the outcome.
      if (group.rules().when() != When.FAILED) {
        allSucceeded &= succeeded == group.count();
        mustFail |= mustFail(group);
      }
    }
    if (app.hasEnded() && !killed) {
      time.check(
          mustFail
              ? app.state() == AppState.FAILED
              : app.state() == AppState.SUCCEEDED && allSucceeded,
          () ->
              "4: " + app.id() + " ended as " + app.state() + ", which its tasks do not bear out");
    }
  }

  /** Whether a group is no clean-up, and its job has a group that fails fast. */
  static boolean mayBeCutShort(App app, String group) {
    List<TaskSpec> groups = app.spec().tasks();
    return groups.stream().anyMatch(each -> each.rules().maxFailures() == 0 && mustFail(each))
        && groups.stream()
            .anyMatch(each -> each.name().equals(group) && !each.rules().when().followsFailure());
  }

  static boolean mustFail(TaskSpec group) {
    return Script.failingAttempts(group.launch()) > group.retries();
  }

  /**
   * Checks the attempts of one unit, and returns how many containers of its last attempt have
   * succeeded.
   */
  private long audit(TaskSpec group, List<Container> unit, boolean mayBeStopped) {
    List<Container> before = List.of();
    int failures = 0;
    for (List<Container> attempt :
        unit.stream()
            .collect(groupingBy(each -> taskOf(each).attempt(), TreeMap::new, toList()))
            .values()) {
      Container first = attempt.get(0);
      check(
          attempt.size() == (group.placement().gang() ? group.count() : 1),
          first,
          "did not start whole, or started twice");
      check(
          mayBeStopped
              || attempt.stream().noneMatch(JobPromises::wasKilled)
              || attempt.stream().anyMatch(each -> hasFailed(each) || wasInterrupted(each)),
          first,
          "was stopped, though nothing was wrong with it");
      if (!before.isEmpty()) {
        boolean isRetry = before.stream().noneMatch(JobPromises::wasInterrupted);
        failures += isRetry ? 1 : 0;
        check(failures <= group.retries(), first, "is a retry too many");
        checkFollows(before, first, isRetry ? group.rules().pauseBefore(failures).toMillis() : 0);
      }
      before = attempt;
    }
    return before.stream().filter(JobPromises::hasSucceeded).count();
  }

  private void checkFollows(List<Container> before, Container next, long pauseMillis) {
    check(
        !before.stream().allMatch(JobPromises::hasSucceeded), next, "was granted after a success");
    for (Container earlier : before) {
      Long endMillis = earlier.endedAtMillis();
      check(
          endMillis != null && next.grantedAtMillis() >= endMillis + pauseMillis,
          next,
          "was granted too soon after " + earlier.id());
    }
  }

  private void check(boolean condition, Container container, String problem) {
    time.check(
        condition,
        () ->
            "4: attempt %d of %s in %s %s"
                .formatted(taskOf(container).attempt(), container.task(), app.id(), problem));
  }

  private static Task taskOf(Container container) {
    return requireNonNull(container.task());
  }

  private static boolean hasSucceeded(Container container) {
    return container.exit() != null && container.exit().succeeded();
  }

  private static boolean hasFailed(Container container) {
    Exit exit = container.exit();
    return exit != null && exit.cause() == ExitCause.EXITED && !exit.succeeded();
  }

  private static boolean wasKilled(Container container) {
    return container.exit() != null && container.exit().cause() == ExitCause.KILLED;
  }

  private static boolean wasInterrupted(Container container) {
    return container.exit() != null && container.exit().isClustersDoing();
  }
}
