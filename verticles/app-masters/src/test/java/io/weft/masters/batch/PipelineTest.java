package io.weft.masters.batch;

import static io.weft.masters.batch.Attempts.OK;
import static io.weft.masters.batch.Attempts.STOPPED;
import static io.weft.masters.batch.Attempts.container;
import static io.weft.masters.batch.Attempts.exited;
import static io.weft.masters.batch.Attempts.plan;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Which groups run after a failure, and when. */
class PipelineTest {
  private static final TaskRules FAIL_FAST = new TaskRules(9, 0, List.of(), false);
  private static final TaskRules SPECULATE = new TaskRules(99, 99, List.of(), true);

  @Test
  void aCleanUpThatSucceedsLeavesTheAppFailed() {
    BatchPlan plan = plan(group("load", 1), after(When.ALWAYS, "clean", "load"));

    Ask clean = only(end(plan, only(plan.begin()), exited(3)));
    assertThat(failuresIn(clean)).isEqualTo("load");
    assertThat(plan.outcome()).isEmpty();

    end(plan, clean, OK);
    assertThat(plan.outcome())
        .contains(Outcome.failed(3, "load exited with code 3; 1 of 2 tasks failed"));
  }

  @Test
  void aCleanUpThatFailsGivesTheCodeOnlyIfNothingFailedBefore() {
    for (Exit load : List.of(OK, exited(3))) {
      BatchPlan plan = plan(group("load", 1), after(When.ALWAYS, "clean", "load"));

      end(plan, only(end(plan, only(plan.begin()), load)), exited(9));

      assertThat(plan.outcome().orElseThrow().exitCode()).isEqualTo(load.succeeded() ? 9 : 3);
    }
  }

  @Test
  void withoutAFailureItsHandlerIsSkippedWithWhatNeedsItAndTheAppSucceeds() {
    BatchPlan plan =
        plan(
            after(When.ALWAYS, "clean", "page"),
            after(When.SUCCEEDED, "page", "alert"),
            after(When.FAILED, "escalate", "page"),
            after(When.FAILED, "alert", "load"),
            group("load", 1));

    Ask clean = only(end(plan, only(plan.begin()), OK));
    assertThat(clean.key()).isEqualTo("clean");
    assertThat(failuresIn(clean)).isEmpty();

    end(plan, clean, OK);
    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  @Test
  void aFailureIsPassedOnThroughSkippedGroupsOnceAllOfADiamondHasEnded() {
    BatchPlan plan =
        plan(
            group("left", 1),
            group("right", 1),
            after(When.SUCCEEDED, "merge", "left", "right"),
            after(When.FAILED, "alert", "merge"),
            after(When.FAILED, "escalate", "alert"));
    List<Ask> first = plan.begin();

    assertThat(end(plan, first.get(0), exited(1))).isEmpty();
    Ask alert = only(end(plan, first.get(1), exited(2)));

    assertThat(alert.key()).isEqualTo("alert");
    assertThat(failuresIn(alert)).isEqualTo("left right");
    assertThat(only(end(plan, alert, OK)).key()).isEqualTo("escalate");
  }

  @Test
  void aFailureOnAnotherBranchStartsNoHandler() {
    BatchPlan plan = plan(group("a", 1), group("b", 1), after(When.FAILED, "alert", "b"));
    List<Ask> first = plan.begin();

    end(plan, first.get(0), exited(1));

    assertThat(end(plan, first.get(1), OK)).isEmpty();
    assertThat(plan.outcome().orElseThrow().state()).isEqualTo(AppState.FAILED);
  }

  @Test
  void aRetryOfACleanUpIsToldTheSame() {
    BatchPlan plan = plan(group("load", 1), after(When.FAILED, "alert", "load").withRetries(1));

    Ask retry = only(end(plan, only(end(plan, only(plan.begin()), exited(3))), exited(1)));

    assertThat(failuresIn(retry)).isEqualTo("load");
  }

  @Test
  void afterTooManyFailuresTheCleanUpWaitsUntilTheStoppedGroupsAreEmpty() {
    BatchPlan plan = plan(failingFast());
    List<Ask> first = plan.begin();

    assertThat(end(plan, first.get(0), exited(3))).isEmpty();
    assertThat(plan.groupsToStop()).containsExactly("load", "side");
    assertThat(end(plan, first.get(1), STOPPED)).as("a retry").isEmpty();
    assertThat(plan.emptied("load")).isEmpty();
    assertThat(plan.outcome()).isEmpty();

    Ask clean = only(plan.emptied("side"));
    assertThat(failuresIn(clean)).isEqualTo("load side");
    assertThat(plan.groupsToStop()).isEmpty();
    end(plan, clean, OK);
    assertThat(plan.outcome())
        .contains(
            Outcome.failed(
                3,
                "load[0] exited with code 3; 1 of 4 tasks failed and 2 were stopped or never ran"));
  }

  @Test
  void aNewMasterTakesTheExitOfACleanUpAsProofThatTheStoppedGroupsWereEmpty() {
    BatchPlan old = plan(failingFast());
    end(old, old.begin().get(0), exited(3));
    byte[] checkpoint = old.save();
    old.emptied("load");
    Ask clean = only(old.emptied("side"));

    BatchPlan restored = plan(failingFast());
    restored.restore(checkpoint);

    assertThat(restored.begin()).isEmpty();
    assertThat(end(restored, clean, OK)).as("the same ask").containsExactly(clean);
    end(old, clean, OK);
    assertThat(restored.outcome()).isPresent().isEqualTo(old.outcome());
  }

  @Test
  void aGangThatGivesUpIsFollowedByItsCleanUp() {
    TaskSpec gang =
        group("gang", 2).withRules(FAIL_FAST).withPlacement(Placement.ANYWHERE.withGang(true));
    BatchPlan plan = plan(gang, after(When.ALWAYS, "clean", "gang"));
    Ask members = only(plan.begin());

    assertThat(end(plan, members, exited(3))).isEmpty();

    assertThat(failuresIn(only(plan.ended(container(members, 1, STOPPED))))).isEqualTo("gang");
  }

  @Test
  void aCleanUpThatFailsFastIsCutShortButNotTheNext() {
    TaskSpec sweep = group("sweep", 2).withAfter("load").withRules(FAIL_FAST.withWhen(When.ALWAYS));
    BatchPlan plan = plan(group("load", 1), sweep, after(When.ALWAYS, "clean", "sweep"));

    end(plan, only(end(plan, only(plan.begin()), OK)), exited(3));

    assertThat(plan.groupsToStop()).containsExactly("sweep");
    assertThat(only(plan.emptied("sweep")).key()).isEqualTo("clean");
  }

  @Test
  void aGroupIsEmptyOnceItsAsksAreCancelledAndEvenALateGrantHasEnded() {
    Ask ask = only(plan(group("load", 3)).begin());
    GroupStops stops = new GroupStops(Map.of("load/7/2", new Task("load", 1, 3, 2)));
    stops.asked(ask);
    assertThat(stops.changed(container(ask, 0, null))).isFalse();

    GroupStops.Stop stop = stops.begin("load").orElseThrow();
    assertThat(stop.asks()).containsExactly("load", "load/7/2");
    assertThat(stop.containers()).containsExactly(container(ask, 0, null).id());
    stops.ended(container(ask, 0, STOPPED));
    assertThat(stops.isEmpty("load")).isFalse();

    assertThat(stops.changed(container(ask, 1, null))).isTrue();
    stops.onCancelled("load");
    assertThat(stops.isEmpty("load")).isFalse();
    stops.ended(container(ask, 1, STOPPED));
    assertThat(stops.isEmpty("load")).isTrue();
  }

  @Test
  void onlyACleanUpWaitsForTheLosingCopiesOfAnyGroupBeforeIt() {
    BatchPlan plan = plan(speculating());
    Ask merge = only(end(plan, only(plan.begin()), OK));
    assertThat(plan.groupsToStop()).isEmpty();

    assertThat(end(plan, merge, OK)).isEmpty();
    assertThat(plan.outcome()).isEmpty();
    assertThat(plan.groupsToStop()).containsExactly("fit");

    Ask clean = only(plan.emptied("fit"));
    assertThat(failuresIn(clean)).isEmpty();
    assertThat(plan.groupsToStop()).isEmpty();
    end(plan, clean, OK);
    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  @Test
  void aNewMasterCopiesAStragglerOnlyOnceItHasBegunItsGroup() {
    TaskSpec sweep = group("sweep", 2).withAfter("fit").withRules(SPECULATE.withWhen(When.ALWAYS));
    TaskSpec[] groups = {group("fit", 1).withRules(SPECULATE), sweep};
    BatchPlan old = plan(groups);
    end(old, only(old.begin()), OK);
    Ask both = only(old.emptied("fit"));
    end(old, both, OK);

    BatchPlan restored = plan(groups);
    restored.restore(old.save());
    restored.begin();
    Stragglers stragglers = new Stragglers(restored);
    stragglers.changed(container(both, 1, null), 0);

    assertThat(stragglers.takeCopies(60_000)).isEmpty();
    restored.emptied("fit");
    assertThat(only(stragglers.takeCopies(60_000)).key()).isEqualTo("sweep/1/copy");
  }

  @Test
  void aCopyThatSucceedsLeavesItsTasksRetryToCancel() {
    BatchPlan plan = plan(group("fit", 11).withRetries(1).withRules(SPECULATE));
    Stragglers stragglers = new Stragglers(plan);
    GroupStops stops = new GroupStops(Map.of());
    Ask all = only(plan.begin());
    Ask copy = ((TaskGroup) plan.group("fit")).copyOf(container(all, 1, null));
    stops.asked(copy);
    for (int index : List.of(1, 10)) {
      stops.asked(only(plan.ended(container(all, index, exited(1)))));
      assertThat(stragglers.ended(container(all, index, exited(1)))).isFalse();
    }

    stops.ended(container(copy, 0, OK));
    end(plan, copy, OK);

    assertThat(stragglers.ended(container(copy, 0, OK))).isTrue();
    assertThat(stops.asksToRepeat(copy.firstTask())).containsExactly("fit/1/2");
  }

  @Test
  void aConditionNeedsAnEarlierGroup() {
    assertThatThrownBy(() -> plan(after(When.ALWAYS, "clean")))
        .hasMessage("'clean' has a 'when', but no 'after'");
  }

  private static TaskSpec[] speculating() {
    return new TaskSpec[] {
      group("fit", 1).withRules(SPECULATE),
      after(When.SUCCEEDED, "merge", "fit"),
      after(When.ALWAYS, "clean", "merge")
    };
  }

  private static TaskSpec[] failingFast() {
    return new TaskSpec[] {
      group("load", 2).withRules(FAIL_FAST),
      group("side", 1).withRetries(1),
      after(When.ALWAYS, "clean", "load", "side")
    };
  }

  private static TaskSpec group(String name, int count) {
    return TaskSpec.of(name, count, TaskSpec.DEFAULT_SIZE, Launch.of("true"));
  }

  private static TaskSpec after(When when, String name, String... earlier) {
    return group(name, 1).withAfter(earlier).withRules(TaskRules.DEFAULT.withWhen(when));
  }

  private static List<Ask> end(BatchPlan plan, Ask ask, Exit exit) {
    return plan.ended(container(ask, 0, exit));
  }

  private static Ask only(List<Ask> asks) {
    assertThat(asks).hasSize(1);
    return asks.get(0);
  }

  private static String failuresIn(Ask ask) {
    return ask.launch().env().get("WEFT_FAILED");
  }
}
