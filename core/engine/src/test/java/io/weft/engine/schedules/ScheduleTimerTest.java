package io.weft.engine.schedules;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScheduleTimerTest extends ScheduleDriver {
  private static final String DAILY = "schedule: '0 3 * * *', notify: 'http://hook'";

  @Test
  void aTimeFiresOnceThroughATakeoverAndAStepBack() {
    submit(ANN, nightly(DAILY));

    runAt("01T02:59", "01T03:00");
    takeOver();
    runAt("01T02:59", "01T03:00", "01T03:01", "02T03:00");

    assertThat(runs()).containsExactly("01T03:00", "02T03:00");
    assertThat(report().nextAtMillis()).isEqualTo(millis("03T03:00"));
  }

  @Test
  void aRunAndItsRerunKnowTheirTimeInTheSchedulesZone() {
    submit(ANN, nightly("schedule: {cron: '0 3 * * *', zone: Asia/Kolkata}"));
    at("02T00:00");
    AppId run = report().lastApp();
    finish(Outcome.failed(1, "no"));
    AppId rerun =
        cluster
            .step(engine -> engine.rerun(ANN.holder(), run, false, null, cluster.nowMillis()))
            .id();
    cluster.takeEffects();

    cluster.ask(rerun, "t", 1, EngineHarness.gib(1));

    assertThat(cluster.takeEffects())
        .filteredOn(Effect.StartContainer.class::isInstance)
        .extracting(effect -> ((Effect.StartContainer) effect).grant().variables())
        .containsExactly(Map.of("WEFT_SCHEDULED_TIME", "2027-01-02T03:00:00+05:30"));
  }

  @Test
  void oneRunMakesUpForAnOutageAlsoIfTheNextLeadersClockIsBehind() {
    submit(ANN, nightly(DAILY));

    runAt("04T03:00");
    takeOver();
    runAt("04T02:59");

    assertThat(runs()).containsExactly("04T03:00");
    assertThat(cluster.events("missed"))
        .containsExactly(
            "the schedule nightly of ann missed the runs from 2027-01-01T03:00:00+00:00 to 2027-01-03T03:00:00+00:00");
  }

  @Test
  void aClockThatWasFarAheadDoesNotSilenceTheSchedule() {
    submit(ANN, nightly(DAILY));

    runAt(
        "05T12:00",
        "01T00:20",
        "01T03:00",
        "02T03:00",
        "03T03:00",
        "04T03:00",
        "05T03:00",
        "06T03:00");

    assertThat(runs())
        .containsExactly("05T03:00", "01T03:00", "02T03:00", "03T03:00", "04T03:00", "06T03:00");
  }

  @Test
  void aNewLeaderSkipsWhileTheLastRunLivesAndTellsTheWebhookOnce() {
    submit(ANN, nightly(DAILY));
    at("01T03:00");

    takeOver();
    cluster.elapse(30, "a");
    at("02T03:00");
    at("03T03:00");

    assertThat(runs()).containsExactly("01T03:00");
    assertThat(report().skipped()).isEqualTo(2);
    assertThat(report().message())
        .isEqualTo("skipped the run for 2027-01-03T03:00:00+00:00, since app-1 was still live");
    assertThat(cluster.events("skipped")).hasSize(2);
    assertThat(alerts())
        .singleElement()
        .asString()
        .startsWith("skipped: the schedule nightly skipped the run for 2027-01-02");

    finish(Outcome.succeeded());
    runAt("03T04:00", "04T03:00");
    assertThat(runs()).containsExactly("01T03:00", "04T03:00");
    assertThat(report().message()).isEmpty();
  }

  @Test
  void aReplacementStartsOnlyOnceTheOldRunHasStopped() {
    submit(ANN, nightly("schedule: {cron: '0 3 * * *', overlap: replace}"));
    at("01T03:00");
    AppId old = report().lastApp();
    ContainerId master = cluster.master(old);

    at("02T03:00");
    cluster.elapse(2, "a");
    assertThat(cluster.report(old).message())
        .isEqualTo("replaced by the run for 2027-01-02T03:00:00+00:00");
    assertThat(runs()).hasSize(1);

    cluster.exit(master, 137);
    cluster.elapse(1, "a");
    assertThat(runs()).containsExactly("01T03:00", "02T03:00");
  }

  @Test
  void aRunIsNotKilledForAReplacementThatItsQueueWouldRefuse() {
    AtomicReference<Refusal> refusal = new AtomicReference<>();
    SchedulingPolicy policy =
        new SchedulingPolicy() {
          @Override
          public String place(Submission submission) {
            if (refusal.get() != null) {
              throw refusal.get();
            }
            return "root.default";
          }

          @Override
          public Rank rank(AppInfo app) {
            return Rank.of(0);
          }
        };
    cluster = new EngineHarness(policy, EngineLimits.DEFAULT);
    start();
    submit(ANN, nightly("schedule: {cron: '0 3 * * *', overlap: replace}"));
    at("01T03:00");
    App old = cluster.state().app(report().lastApp());

    refusal.set(Refusal.invalid("the queue is gone"));
    at("02T03:00");
    assertThat(old.hasEnded()).isFalse();
    assertThat(report().message()).contains("cannot start", "the queue is gone");

    refusal.set(new Refusal(Refusal.Kind.CONFLICT, "the queue has its limit of 1 app"));
    at("02T03:01");
    assertThat(old.hasEnded()).as("its own place is the one that is needed").isTrue();
  }

  @Test
  void runsOverlapIfTheyMay() {
    submit(ANN, nightly("schedule: {cron: '0 3 * * *', overlap: allow}"));

    at("01T03:00");
    at("02T03:00");

    assertThat(cluster.state().appIndex().unsettled()).hasSize(2);
  }

  @Test
  void aRunThatIsRefusedIsReportedOnceAndStartsWhenTheCauseIsGone() {
    EngineLimits usual = EngineLimits.DEFAULT;
    cluster =
        new EngineHarness(
            EngineHarness.BY_PRIORITY,
            new EngineLimits(
                usual.nodeTimeout(),
                usual.restartGrace(),
                usual.massLossGrace(),
                3,
                1,
                100,
                usual.finishedAge(),
                usual.quotas(),
                usual.state()));
    start();
    submit(ANN, nightly(DAILY));
    cluster.submit("the only live app");

    at("01T03:00");
    at("01T03:05");
    assertThat(alerts())
        .singleElement()
        .asString()
        .startsWith("failed: ")
        .contains("the run for 2027-01-01T03:00", "limit of 1 live apps");
    assertThat(cluster.events("schedule-failed")).hasSize(1);
    assertThat(submit(ANN, nightly(DAILY, "retries: 1")).changes())
        .as("a full cluster still takes a correction")
        .hasSize(1);
    assertThat(report().nextAtMillis()).isEqualTo(millis("01T03:00"));

    finish(Outcome.succeeded());
    at("01T03:06");
    assertThat(cluster.state().app(report().lastApp()).submitted().scheduled().due())
        .contains("01T03:00");
    assertThat(report().message()).isEmpty();
  }

  @Test
  void aFrequentScheduleKeepsItsNewestRunsAndItsFailure() {
    submit(ANN, nightly("schedule: '@every 1s'"));
    cluster.elapse(1, "a");
    finish(Outcome.failed(1, "no"));

    for (int run = 0; run < Runs.KEPT_RUNS + 5; run++) {
      cluster.elapse(1, "a");
      finish(Outcome.succeeded());
    }

    assertThat(cluster.state().apps()).hasSize(Runs.KEPT_RUNS + 2);
    assertThat(cluster.state().app(new AppId(1)).state()).isEqualTo(AppState.FAILED);
    assertThat(cluster.state().findApp(new AppId(2))).isEmpty();
  }

  @Test
  void manySchedulesWithOneTimeAllFireWithinAFewTicks() {
    IntStream.range(0, 60)
        .forEach(
            n ->
                submit(
                    ANN,
                    spec("{name: n" + n + ", schedule: '@hourly', tasks: {t: {command: [x]}}}")));

    at("01T01:00");
    assertThat(runs()).hasSize(50);
    cluster.elapse(1, "a");
    assertThat(runs()).hasSize(60);
  }

  @Test
  void aRunThatEndedDuringAnOutageDoesNotCostTheRunThatMakesUp() {
    submit(ANN, nightly(DAILY));
    at("01T03:00");

    takeOver();
    at("03T12:00");
    finish(Outcome.succeeded());
    cluster.elapse(1, "a");

    assertThat(runs()).containsExactly("01T03:00", "03T03:00");
  }
}
