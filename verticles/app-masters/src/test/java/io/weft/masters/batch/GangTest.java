package io.weft.masters.batch;

import static io.weft.masters.batch.Attempts.DRAINED;
import static io.weft.masters.batch.Attempts.END_MILLIS;
import static io.weft.masters.batch.Attempts.LOST;
import static io.weft.masters.batch.Attempts.OK;
import static io.weft.masters.batch.Attempts.PREEMPTED;
import static io.weft.masters.batch.Attempts.STOPPED;
import static io.weft.masters.batch.Attempts.container;
import static io.weft.masters.batch.Attempts.exited;
import static io.weft.masters.batch.Attempts.plan;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class GangTest {
  private static final TaskSpec GANG =
      TaskSpec.of("g", 3, TaskSpec.DEFAULT_SIZE, Launch.of("true"))
          .withPlacement(Placement.ANYWHERE.withGang(true))
          .withRules(new TaskRules(3, 0, List.of(), false));

  @Test
  void whenTheClusterEndsAMemberAllStartAgainOnceTheOthersHaveStopped() {
    for (Exit blow : List.of(LOST, DRAINED, PREEMPTED)) {
      BatchPlan plan = plan(GANG);
      GangMembers members = new GangMembers(plan);
      Ask first = plan.begin().get(0);
      assertThat(members.follow(container(first, 2, null))).isEmpty();
      plan.ended(container(first, 0, OK));

      assertThat(plan.ended(container(first, 1, blow))).isEmpty();
      assertThat(members.follow(container(first, 1, blow)))
          .containsExactly(container(first, 2, null).id());
      Ask second = plan.ended(container(first, 2, STOPPED)).get(0);

      assertThat(second.count()).isEqualTo(3);
      assertThat(second.firstTask()).isEqualTo(new Task("g", 0, 3, 2));
      assertThat(second.placement()).isEqualTo(GANG.placement());
      assertThat(members.follow(container(second, 0, null))).isEmpty();
      end(plan, second, OK, OK, OK);
      assertThat(plan.outcome()).contains(Outcome.succeeded());
    }
  }

  @Test
  void aMemberThatCrashesBecauseItsPeersNodeDiedDoesNotFailTheJob() {
    BatchPlan plan = plan(GANG);

    assertThat(end(plan, plan.begin().get(0), exited(1), exited(1), LOST)).hasSize(1);
    assertThat(plan.outcome()).isEmpty();
  }

  @Test
  void anAttemptUsesOneRetryHoweverManyMembersFail() {
    BatchPlan plan = plan(GANG.withRetries(2));

    Ask second = end(plan, plan.begin().get(0), exited(1), exited(1), exited(1)).get(0);
    Ask third = end(plan, second, OK, exited(2), STOPPED).get(0);
    assertThat(third.notBeforeMillis()).isEqualTo(END_MILLIS + 1000);
    assertThat(third.placement().avoid()).containsExactly("node1");

    assertThat(end(plan, third, exited(3), exited(1), STOPPED)).isEmpty();
    assertThat(plan.outcome())
        .contains(
            Outcome.failed(
                3,
                "g[0] exited with code 3 on attempt 3; 1 of 3 tasks failed and 2 were stopped or never ran"));
  }

  @Test
  void aGangThatTakesDownEveryNodeIsGivenUp() {
    BatchPlan plan = plan(GANG.withRules(TaskRules.DEFAULT));
    List<Ask> next = plan.begin();

    for (int loss = 0; loss < 11; loss++) {
      next = end(plan, next.get(0), LOST, LOST, STOPPED);
    }

    assertThat(plan.outcome())
        .contains(
            Outcome.failed(
                137,
                "g[0] was lost on attempt 11; 1 of 3 tasks failed and 2 were stopped or never ran"));
  }

  @Test
  void withinMaxFailuresTheOthersFinish() {
    BatchPlan plan = plan(GANG.withRules(TaskRules.DEFAULT));
    Ask ask = plan.begin().get(0);

    plan.ended(container(ask, 0, exited(4)));
    assertThat(new GangMembers(plan).follow(container(ask, 1, null))).isEmpty();
    plan.ended(container(ask, 1, OK));
    plan.ended(container(ask, 2, OK));

    assertThat(plan.outcome())
        .contains(Outcome.failed(4, "g[0] exited with code 4; 1 of 3 tasks failed"));
  }

  @Test
  void aMasterRestoredAfterEveryExitDecidesAsOneThatNeverStopped() {
    long seed = Long.getLong("seed", 0);
    System.out.println("GangTest -Dseed=" + seed);
    Random random = new Random(seed);
    for (int round = 0; round < 200; round++) {
      BatchPlan steady = plan(GANG.withRetries(2));
      for (List<Ask> asks = steady.begin(); !asks.isEmpty(); ) {
        Ask ask = asks.get(0);
        for (int n = 0; n < ask.count(); n++) {
          BatchPlan restored = plan(GANG.withRetries(2));
          restored.restore(steady.save());
          assertThat(restored.begin()).isEmpty();
          Container ended =
              container(ask, n, List.of(OK, OK, OK, LOST, exited(2)).get(random.nextInt(5)));
          asks = steady.ended(ended);
          assertThat(restored.ended(ended)).isEqualTo(asks);
          assertThat(restored.outcome()).isEqualTo(steady.outcome());
        }
      }
      assertThat(steady.outcome()).isPresent();
    }
  }

  @Test
  void aGangInACheckpointOfVersion1FinishesWithTheMemberThatRanAgainAlone() {
    // Members 0 and 1 have succeeded, and member 2 was lost once.
    String saved =
        "01"
            + "00000000"
            + "0000"
            + "0000000103"
            + "00000000"
            + "00000002"
            + "00000000000007d0"
            + "00000003"
            + "00000001"
            + "00000001"
            + "000000020100000000";
    BatchPlan plan = plan(GANG);
    plan.restore(HexFormat.of().parseHex(saved));
    plan.begin();
    assertThat(plan.outcome()).isEmpty();

    Ask alone =
        Ask.of("g/2/2", 1, GANG.resources(), GANG.launch()).withFirstTask(new Task("g", 2, 3, 2));
    plan.ended(container(alone, 0, OK));

    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  @Test
  void aGangThatFinishedWithAMemberThatRanAgainAloneIsNotStartedAgainInAReplay() {
    BatchPlan plan = plan(GANG);
    Ask first = plan.begin().get(0);
    Ask alone =
        Ask.of("g/2/2", 1, GANG.resources(), GANG.launch()).withFirstTask(new Task("g", 2, 3, 2));
    plan.prepareReplay(container(first, 2, LOST));
    plan.prepareReplay(container(alone, 0, OK));

    assertThat(end(plan, first, OK, OK, LOST)).isEmpty();
    assertThat(plan.ended(container(alone, 0, OK))).isEmpty();

    assertThat(plan.outcome()).contains(Outcome.succeeded());
  }

  /** Ends the members in turn, and returns what follows the last. */
  private static List<Ask> end(BatchPlan plan, Ask ask, Exit... exits) {
    List<Ask> asks = List.of();
    for (int n = 0; n < exits.length; n++) {
      assertThat(asks).isEmpty();
      asks = plan.ended(container(ask, n, exits[n]));
    }
    return asks;
  }
}
