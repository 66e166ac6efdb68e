package io.weft.masters.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchPlanTest {
  private static final Exit OK = exited(0);
  private static final Exit LOST = Exit.of(ExitCause.NODE_LOST, 137, "was lost");

  @Test
  void aGroupBeginsWhenAllThoseBeforeItHaveSucceeded() {
    BatchPlan plan = plan(group("merge", 1, 0, "a", "b"), group("a", 2, 0), group("b", 1, 0));
    List<Ask> first = plan.begin();
    assertThat(first)
        .extracting(Ask::key, Ask::count)
        .containsExactly(tuple("a", 2), tuple("b", 1));
    assertThat(end(plan, first.get(1).task(0), OK)).isEmpty();
    assertThat(end(plan, first.get(0).task(1), OK)).isEmpty();
    List<Ask> last = end(plan, first.get(0).task(0), OK);
    assertThat(last).extracting(Ask::key).containsExactly("merge");
    assertThat(plan.outcome()).isEmpty();
    end(plan, last.get(0).task(0), OK);
    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  @Test
  void theFirstFailureGivesTheCodeAndLetsItsSiblingsFinish() {
    BatchPlan plan = plan(group("a", 3, 0), group("later", 2, 0, "a"));
    Ask ask = plan.begin().get(0);
    end(plan, ask.task(2), exited(7));
    end(plan, ask.task(0), exited(9));
    assertThat(plan.outcome()).isEmpty();
    assertThat(end(plan, ask.task(1), OK)).isEmpty();
    assertThat(plan.outcome())
        .contains(
            Outcome.failed(7, "a[2] exited with code 7; 2 of 5 tasks failed and 2 never ran"));
  }

  @Test
  void failuresAndTimeoutsUseRetriesAndLostNodesDoNot() {
    BatchPlan plan = plan(group("a", 1, 2));
    Task task = plan.begin().get(0).task(0);
    for (Exit exit :
        List.of(LOST, exited(1), LOST, Exit.of(ExitCause.TIMED_OUT, 124, "timed out"), LOST)) {
      task = end(plan, task, exit).get(0).task(0);
    }
    assertThat(end(plan, task, exited(3))).isEmpty();
    assertThat(plan.outcome()).contains(Outcome.failed(3, "a exited with code 3 on attempt 6"));
  }

  @Test
  void aTaskThatTakesDownEveryNodeIsGivenUp() {
    BatchPlan plan = plan(group("a", 1, 0));
    List<Ask> next = plan.begin();
    for (int loss = 0; loss < 11; loss++) {
      next = end(plan, next.get(0).task(0), LOST);
    }
    assertThat(plan.outcome()).contains(Outcome.failed(137, "a was lost on attempt 11"));
  }

  @Test
  void aRerunAsksOnlyForTheGapsAndKeepsToItsCap() {
    BatchPlan plan =
        new BatchPlan(
            AppSpec.ofTasks("job", List.of(ruled(8, 0, new TaskRules(3, 8, List.of(), false)))),
            group -> BitSet.valueOf(new byte[] {0b0011_1001}));

    List<Task> first = tasksOf(plan.begin());
    assertThat(first).map(Task::index).containsExactly(1, 2, 6);
    assertThat(tasksOf(end(plan, first.get(1), OK))).map(Task::index).containsExactly(7);
    assertThat(end(plan, first.get(0), OK)).isEmpty();
  }

  @Test
  void onlyAChosenCauseEarnsARetryAndThatKeepsOffTheNode() {
    BatchPlan plan = plan(ruled(2, 5, new TaskRules(2, 0, List.of("Timed_Out"), false)));
    Task task = plan.begin().get(0).task(0);

    Ask retry = end(plan, task, Exit.of(ExitCause.TIMED_OUT, 124, "timed out")).get(0);
    assertThat(retry.placement().avoid()).containsExactly("node");
    assertThat(end(plan, retry.task(0), exited(2))).isEmpty();
    assertThat(plan.outcome())
        .contains(
            Outcome.failed(
                2,
                "a[0] exited with code 2 on attempt 2; 1 of 2 tasks failed and 1 were stopped or never ran"));
  }

  @Test
  void aStragglerGetsOneCopyWhoseFailureChangesNothingAndWhoseSuccessStopsIt() {
    for (Exit fate : List.of(OK, exited(1))) {
      BatchPlan plan = plan(ruled(4, 0, new TaskRules(4, 4, List.of(), true)));
      Stragglers stragglers = new Stragglers(plan);
      Ask ask = plan.begin().get(0);
      stragglers.changed(container(4, "a", ask.task(3), null), 0);
      assertThat(stragglers.takeCopies(9000)).isEmpty();
      IntStream.range(0, 3).forEach(index -> end(plan, ask.task(index), OK));

      assertThat(stragglers.takeCopies(1400)).isEmpty();
      Ask copy = stragglers.takeCopies(1600).get(0);
      assertThat(stragglers.takeCopies(9000)).isEmpty();
      plan.ended(container(5, copy.key(), copy.task(0), fate));

      assertThat(stragglers.takeRedundant()).hasSize(fate.succeeded() ? 1 : 0);
      assertThat(plan.outcome().isPresent()).isEqualTo(fate.succeeded());
    }
  }

  @Test
  void aMasterRestoredAfterEveryExitDecidesAsOneThatNeverStopped() {
    long firstSeed = Long.getLong("seed", 0);
    System.out.println("BatchPlanTest -Dseed=" + firstSeed + " and the next 99");
    for (long seed = firstSeed; seed < firstSeed + 100; seed++) {
      Random random = new Random(seed);
      TaskSpec[] groups = {
        ruled(5, 2, new TaskRules(2, 5, List.of(), false)), group("b", 3, 1), group("c", 4, 1, "a")
      };
      BatchPlan steady = plan(groups);
      List<Task> live = new ArrayList<>(tasksOf(steady.begin()));
      while (!live.isEmpty()) {
        BatchPlan restored = plan(groups);
        restored.restore(steady.save());
        restored.begin();
        Task task = live.remove(random.nextInt(live.size()));
        Exit exit = List.of(OK, OK, LOST, exited(1 + task.index())).get(random.nextInt(4));
        List<Ask> asks = end(steady, task, exit);
        assertThat(end(restored, task, exit)).as("-Dseed=%d", seed).isEqualTo(asks);
        live.addAll(tasksOf(asks));
        assertThat(restored.outcome())
            .as("-Dseed=%d", seed)
            .isEqualTo(steady.outcome())
            .matches(outcome -> outcome.isPresent() == live.isEmpty());
      }
    }
  }

  @Test
  void checkpointsOfVersions1And2OpenAndALaterOneIsRefused() {
    // The version, and the first failure. Then tasks 0 and 1 settled, one failed, one timed at 1 s,
    // the next index and one under way. Then task 2, lost once and preempted three times.
    String saved =
        "01"
            + "00000007"
            + "00026e6f"
            + "0000000103"
            + "00000001"
            + "00000001"
            + "00000000000003e8"
            + "00000003"
            + "00000001"
            + "00000001"
            + "000000020100000003";
    BatchPlan plan = plan(group("a", 3, 0));
    plan.restore(HexFormat.of().parseHex(saved));
    plan.begin();
    assertThat(HexFormat.of().formatHex(plan.save())).isEqualTo("02" + saved.substring(2));
    end(plan, new Task("a", 2, 3, 2), OK);
    assertThat(plan.outcome()).contains(Outcome.failed(7, "no; 1 of 3 tasks failed"));
    assertThatThrownBy(() -> plan.restore(new byte[] {3})).hasMessageContaining("version 3");
  }

  @Test
  void theWaitForAnImageMakesNoStragglerAndRaisesNoMean() {
    BatchPlan plan = plan(ruled(4, 0, new TaskRules(4, 4, List.of(), true)));
    Stragglers stragglers = new Stragglers(plan);
    Ask ask = plan.begin().get(0);
    // These ended a second after their grants, and ran for 800 ms of it.
    Exit done = new Exit(ExitCause.EXITED, 0, "done", Usage.NONE.withRunMillis(800));
    IntStream.range(0, 3).forEach(index -> end(plan, ask.task(index), done));
    Container running = container(4, "a", ask.task(3), null);
    stragglers.changed(
        new Container(
            running.id(),
            running.app(),
            "node",
            running.resources(),
            "a",
            ask.task(3),
            null,
            null,
            false,
            null,
            0,
            null,
            null),
        0);
    assertThat(stragglers.takeCopies(60_000)).isEmpty();

    stragglers.changed(running, 60_000);

    assertThat(stragglers.takeCopies(61_100)).isEmpty();
    assertThat(stragglers.takeCopies(61_300)).hasSize(1);
  }

  private static List<Task> tasksOf(List<Ask> asks) {
    return asks.stream()
        .flatMap(ask -> IntStream.range(0, ask.count()).mapToObj(ask::task))
        .toList();
  }

  private static BatchPlan plan(TaskSpec... groups) {
    return new BatchPlan(AppSpec.ofTasks("job", List.of(groups)), group -> new BitSet());
  }

  private static TaskSpec group(String name, int count, int retries, String... after) {
    return TaskSpec.of(name, count, TaskSpec.DEFAULT_SIZE, Launch.of("true"))
        .withRetries(retries)
        .withAfter(after);
  }

  private static Exit exited(int code) {
    return Exit.of(ExitCause.EXITED, code, "exited with code " + code);
  }

  private static List<Ask> end(BatchPlan plan, Task task, Exit exit) {
    return plan.ended(container(1, task.name(), task, exit));
  }

  private static Container container(long number, String ask, Task task, Exit exit) {
    return new Container(
        new ContainerId(1, number),
        new AppId(1),
        "node",
        TaskSpec.DEFAULT_SIZE,
        ask,
        task,
        1L,
        null,
        false,
        null,
        0,
        exit == null ? null : 1000L,
        exit);
  }

  private static TaskSpec ruled(int count, int retries, TaskRules rules) {
    return new TaskSpec(
        "a",
        Launch.of("true"),
        count,
        TaskSpec.DEFAULT_SIZE,
        retries,
        List.of(),
        Placement.ANYWHERE,
        rules);
  }
}
