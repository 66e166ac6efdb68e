package io.weft.masters.batch;

import static io.weft.masters.batch.Attempts.DRAINED;
import static io.weft.masters.batch.Attempts.END_MILLIS;
import static io.weft.masters.batch.Attempts.LOST;
import static io.weft.masters.batch.Attempts.PREEMPTED;
import static io.weft.masters.batch.Attempts.container;
import static io.weft.masters.batch.Attempts.exited;
import static io.weft.masters.batch.Attempts.plan;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryPausesTest {
  private static final TaskSpec TASK =
      TaskSpec.of("a", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true")).withRetries(9);

  @Test
  void theFirstRetryIsAtOnceAndThePausesThenDoubleUpToAMinute() {
    Exit[] failures = new Exit[9];
    Arrays.fill(failures, exited(1));

    assertThat(secondsOfPause(TASK, failures))
        .containsExactly(0L, 1L, 2L, 4L, 8L, 16L, 32L, 60L, 60L);
  }

  @Test
  void whatTheClusterEndsRunsAgainAtOnceAndLengthensNoPause() {
    assertThat(secondsOfPause(TASK, LOST, exited(1), PREEMPTED, DRAINED, exited(1)))
        .containsExactly(0L, 0L, 0L, 0L, 1L);
  }

  @Test
  void aRetryDelayIsTheFirstPauseAndLaterOnesDoubleUpToTenTimesThat() {
    TaskSpec task = TASK.withRules(TaskRules.DEFAULT.withRetryDelay(Duration.ofSeconds(30)));

    Exit failure = exited(1);

    assertThat(secondsOfPause(task, failure, LOST, failure, failure, failure, failure, failure))
        .containsExactly(30L, 0L, 60L, 120L, 240L, 300L, 300L);
    assertThat(TaskRules.DEFAULT.withRetryDelay(Duration.ZERO).pauseBefore(100)).isZero();
    assertThat(TaskRules.DEFAULT.withRetryDelay(Duration.ofDays(7)).pauseBefore(100)).hasDays(70);
  }

  @Test
  void aTaskOutlastsAnyNumberOfDrains() {
    Exit[] drains = new Exit[50];
    Arrays.fill(drains, DRAINED);

    assertThat(secondsOfPause(TASK.withRetries(0), drains)).hasSize(50);
  }

  @Test
  void aRetryStillAvoidsTheNodesThatTheSpecAvoids() {
    BatchPlan plan = plan(TASK.withPlacement(Placement.ANYWHERE.avoiding("slow")));

    Ask retry = plan.ended(container(plan.begin().get(0), 0, exited(1))).get(0);

    assertThat(retry.placement().avoid()).containsExactly("node0", "slow");
  }

  @Test
  void aRefusedImageIsNotTriedAgain() {
    BatchPlan plan = plan(TASK);
    Exit refused = Exit.of(ExitCause.LAUNCH_FAILED, Exit.CODE_IMAGE_REFUSED, "could not start");

    assertThat(plan.ended(container(plan.begin().get(0), 0, refused))).isEmpty();
    assertThat(plan.outcome()).isPresent();
  }

  private static List<Long> secondsOfPause(TaskSpec task, Exit... exits) {
    BatchPlan plan = plan(task);
    Ask ask = plan.begin().get(0);
    List<Long> pauses = new ArrayList<>();
    for (Exit exit : exits) {
      ask = plan.ended(container(ask, 0, exit)).get(0);
      pauses.add(ask.notBeforeMillis() == null ? 0 : (ask.notBeforeMillis() - END_MILLIS) / 1000);
    }
    return pauses;
  }
}
