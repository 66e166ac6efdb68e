package io.weft.masters.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import java.util.ArrayList;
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
    assertThat(plan.taskEnded(first.get(1).task(0), OK)).isEmpty();
    assertThat(plan.taskEnded(first.get(0).task(1), OK)).isEmpty();
    List<Ask> last = plan.taskEnded(first.get(0).task(0), OK);
    assertThat(last).extracting(Ask::key).containsExactly("merge");
    assertThat(plan.outcome()).isEmpty();
    plan.taskEnded(last.get(0).task(0), OK);
    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  @Test
  void theFirstFailureGivesTheCodeAndLetsItsSiblingsFinish() {
    BatchPlan plan = plan(group("a", 3, 0), group("later", 2, 0, "a"));
    Ask ask = plan.begin().get(0);
    plan.taskEnded(ask.task(2), exited(7));
    plan.taskEnded(ask.task(0), exited(9));
    assertThat(plan.outcome()).isEmpty();
    assertThat(plan.taskEnded(ask.task(1), OK)).isEmpty();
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
      task = plan.taskEnded(task, exit).get(0).task(0);
    }
    assertThat(plan.taskEnded(task, exited(3))).isEmpty();
    assertThat(plan.outcome()).contains(Outcome.failed(3, "a exited with code 3 on attempt 6"));
  }

  @Test
  void aTaskThatTakesDownEveryNodeIsGivenUp() {
    BatchPlan plan = plan(group("a", 1, 0));
    List<Ask> next = plan.begin();
    for (int loss = 0; loss < 11; loss++) {
      next = plan.taskEnded(next.get(0).task(0), LOST);
    }
    assertThat(plan.outcome()).contains(Outcome.failed(137, "a was lost on attempt 11"));
  }

  @Test
  void aMasterRestoredAfterEveryExitDecidesAsOneThatNeverStopped() {
    long firstSeed = Long.getLong("seed", 0);
    System.out.println("BatchPlanTest -Dseed=" + firstSeed + " and the next 99");
    for (long seed = firstSeed; seed < firstSeed + 100; seed++) {
      Random random = new Random(seed);
      TaskSpec[] groups = {group("a", 5, 2), group("b", 3, 1), group("c", 4, 1, "a")};
      BatchPlan steady = plan(groups);
      List<Task> live = new ArrayList<>(tasksOf(steady.begin()));
      while (!live.isEmpty()) {
        BatchPlan restored = plan(groups);
        restored.restore(steady.save());
        restored.begin();
        Task task = live.remove(random.nextInt(live.size()));
        Exit exit = List.of(OK, OK, LOST, exited(1 + task.index())).get(random.nextInt(4));
        List<Ask> asks = steady.taskEnded(task, exit);
        assertThat(restored.taskEnded(task, exit)).as("-Dseed=%d", seed).isEqualTo(asks);
        live.addAll(tasksOf(asks));
        assertThat(restored.outcome())
            .as("-Dseed=%d", seed)
            .isEqualTo(steady.outcome())
            .matches(outcome -> outcome.isPresent() == live.isEmpty());
      }
    }
  }

  @Test
  void aCheckpointOfVersion1OpensAndALaterOneIsRefused() {
    // The version; the first failure's code and text; succeeded, failed, and task 2 lost once and
    // preempted three times.
    String saved =
        "01"
            + "00000007"
            + "00026e6f"
            + "00000001"
            + "00000001"
            + "00000001"
            + "000000020100000003";
    BatchPlan plan = plan(group("a", 3, 0));
    plan.restore(HexFormat.of().parseHex(saved));
    plan.begin();
    assertThat(HexFormat.of().formatHex(plan.save())).isEqualTo(saved);
    plan.taskEnded(new Task("a", 2, 3, 2), OK);
    assertThat(plan.outcome()).contains(Outcome.failed(7, "no; 1 of 3 tasks failed"));
    assertThatThrownBy(() -> plan.restore(new byte[] {2})).hasMessageContaining("version 2");
  }

  private static List<Task> tasksOf(List<Ask> asks) {
    return asks.stream()
        .flatMap(ask -> IntStream.range(0, ask.count()).mapToObj(ask::task))
        .toList();
  }

  private static BatchPlan plan(TaskSpec... groups) {
    return new BatchPlan(new AppSpec("job", null, 0, List.of(groups)));
  }

  private static TaskSpec group(String name, int count, int retries, String... after) {
    return new TaskSpec(
        name, Launch.of("true"), count, TaskSpec.DEFAULT_SIZE, retries, List.of(after));
  }

  private static Exit exited(int code) {
    return Exit.of(ExitCause.EXITED, code, "exited with code " + code);
  }
}
