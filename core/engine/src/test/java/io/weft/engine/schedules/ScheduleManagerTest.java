package io.weft.engine.schedules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Revocation;
import io.weft.protocol.SecretId;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.ScheduleReport;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScheduleManagerTest extends ScheduleDriver {
  private static final String DAILY = "schedule: '0 3 * * *'";

  @Test
  void aSubmitReplacesTheSpecAndNamesTheChangesWithoutSecrets() {
    assertThat(submit(ANN, nightly(DAILY, "secrets: {KEY: first}")).created()).isTrue();
    runAt("01T03:00");

    ScheduleChange change =
        submit(ANN, nightly("schedule: '0 2,4 * * *'", "secrets: {KEY: second}"));
    runAt("01T03:30", "01T04:00");

    assertThat(change.changes())
        .containsExactly("schedule.cron: 0 3 * * * -> 0 2,4 * * *", "tasks.t.secrets.KEY: changed");
    assertThat(runs()).containsExactly("01T03:00", "01T04:00");
  }

  @Test
  void aDryRunChangesNothing() {
    DryRunReport report = call((schedules, now) -> schedules.dryRun(ANN, nightly(DAILY), now));

    assertThat(report.changed()).isTrue();
    assertThat(cluster.state().tenants().schedules().all()).isEmpty();
  }

  @Test
  void aPauseOutlastsASubmitAndItsTimesAreLeftOut() {
    submit(ANN, nightly(DAILY));
    call((schedules, now) -> schedules.pause(ANN.holder(), stored(), now));

    assertThat(submit(ANN, nightly(DAILY, "retries: 1")).schedule().nextAtMillis()).isNull();
    runAt("01T03:00", "02T12:00");
    call((schedules, now) -> schedules.resume(ANN, stored(), now));
    runAt("02T12:01", "03T03:00");

    assertThat(runs()).containsExactly("03T03:00");
    assertThat(cluster.events("missed"))
        .singleElement()
        .asString()
        .contains("left out the runs from 2027-01-01T03");
  }

  @Test
  void aRunOnRequestIsSafeToRepeatAndKeepsTheRuleAgainstOverlap() {
    submit(ANN, nightly(DAILY));

    AppId run = runNow("key");

    assertThat(runNow("key")).isEqualTo(run);
    assertThatThrownBy(() -> runNow("other")).hasMessageContaining(run + " is still live");
    at("01T03:00");
    assertThat(report().skipped()).isEqualTo(1);
  }

  @Test
  void itKeepsItsFilesAndSecretsUntilItIsDeleted() {
    SecretId secret = SecretId.ofUser("ann", "db");
    cluster.withTenants(tenants -> tenants.secrets().set(ANN.holder(), secret, "hush", 0));
    submit(ANN, nightly("schedule: '@yearly'", "files: [fit.py], secrets: {KEY: {secret: db}}"));
    submit(
        ANN,
        nightly(
            "schedule: '@yearly'", "files: [fit.py], secrets: {KEY: {secret: db}}, retries: 1"));
    at("31T00:00");

    assertThat(cluster.state().blobs().inUse()).containsExactly(UPLOAD);
    assertThatThrownBy(() -> delete(secret)).hasMessageContaining("is used by nightly");

    call((schedules, now) -> schedules.delete(ANN.holder(), stored(), now));
    delete(secret);
    assertThat(cluster.state().blobs().inUse()).isEmpty();
    assertThat(cluster.state().accounts().of("ann").bytes()).isZero();
  }

  @Test
  void aSpecWhoseRunWouldBeRefusedIsRefused() {
    assertThatThrownBy(() -> submit(ANN, nightly(DAILY, "secrets: {KEY: {secret: none}}")))
        .hasMessageContaining("no stored secret 'none'");
    assertThatThrownBy(() -> submit(ANN, nightly(DAILY + ", group: others")))
        .hasMessageContaining("not in the group");
  }

  @Test
  void aRevocationStopsItForGoodUntilItsOwnerComesWithAnotherToken() {
    submit(ANN, nightly(DAILY + ", group: team, notify: 'http://hook'"));
    long expires = millis("01T01:00");
    revoke(new Revocation(ANN.id(), null, cluster.nowMillis(), expires));
    assertThatThrownBy(() -> runNow("key")).hasMessageContaining("was revoked");
    at("01T02:00");
    revoke(new Revocation("unrelated", null, cluster.nowMillis(), null));
    takeOver();

    runAt("01T03:00");
    assertThat(runs()).isEmpty();
    assertThat(report().state()).isEqualTo(ScheduleReport.State.REVOKED);
    assertThat(alerts()).singleElement().asString().contains("was revoked");
    assertThatThrownBy(() -> call((schedules, now) -> schedules.resume(BOB, stored(), now)))
        .hasMessageContaining("ann may resume it");

    call(
        (schedules, now) ->
            schedules.resume(new TokenFacts("new", ANN.holder(), now, null, null), stored(), now));
    runAt("01T04:00", "02T03:00");
    assertThat(runs()).containsExactly("02T03:00");
  }

  @Test
  void itOutlivesItsTokensExpiryButNotARevocationOfItsUser() {
    submit(new TokenFacts("brief", ANN.holder(), 0, millis("01T01:00"), null), nightly(DAILY));
    runAt("01T03:00");

    revoke(new Revocation(null, "ann", cluster.nowMillis(), null));
    runAt("02T03:00");

    assertThat(runs()).containsExactly("01T03:00");
  }

  @Test
  void aColleagueTakesTheGroupsScheduleOverWithItsLiveRun() {
    submit(ANN, nightly(DAILY + ", group: team"));
    at("01T03:00");

    assertThat(submit(BOB, nightly(DAILY)).changes()).containsExactly("owner: ann -> bob");
    at("02T03:00");

    assertThat(cluster.state().tenants().schedules().all())
        .extracting(StoredSchedule::user)
        .containsExactly("bob");
    assertThat(runs()).containsExactly("01T03:00");
  }

  @Test
  void anotherFileWithTheSameDefaultNameReplacesNothing() {
    submit(ANN, nightly(DAILY).withNamedAfter("/a/nightly.yaml"));
    submit(ANN, nightly("schedule: '@daily'").withNamedAfter("/a/nightly.yaml"));

    assertThatThrownBy(() -> submit(ANN, nightly(DAILY).withNamedAfter("/b/nightly.yaml")))
        .hasMessageContaining("from /a/nightly.yaml already has it");
  }

  @Test
  void aGroupsScheduleWithADefaultNameIsReplacedOnlyByTheSameCommand() {
    String yaml =
        "{group: team, schedule: '@daily', tasks: {t: {command: [python, %s], retries: %d}}}";
    submit(ANN, spec(yaml.formatted("a.py", 0)));

    assertThatThrownBy(() -> submit(BOB, spec(yaml.formatted("b.py", 0))))
        .hasMessageContaining("only a default name");
    assertThat(submit(BOB, spec(yaml.formatted("a.py", 1))).created()).isFalse();
  }

  @Test
  void aTokenThatWasRevokedWhileItsSubmitWaitedStartsNoRun() {
    revoke(new Revocation(ANN.id(), null, cluster.nowMillis(), null));
    at("01T01:00");

    submit(ANN, nightly(DAILY));
    at("01T03:00");

    assertThat(runs()).isEmpty();
  }

  @Test
  void anOwnerWhoHasLeftTheGroupStartsNoRunAndADeletionNamesTheOwedTimes() {
    submit(ANN, nightly(DAILY + ", group: team"));
    call((schedules, now) -> schedules.pause(ANN.holder(), stored(), now));
    TokenFacts outside = tokenOf("ann");
    at("01T12:00");

    assertThatThrownBy(
            () -> call((schedules, now) -> schedules.run(outside.holder(), stored(), null, now)))
        .hasMessageContaining("not in the group");
    assertThatThrownBy(() -> call((schedules, now) -> schedules.resume(outside, stored(), now)))
        .hasMessageContaining("not in the group");
    call((schedules, now) -> schedules.delete(outside.holder(), stored(), now));
    assertThat(cluster.events("missed"))
        .singleElement()
        .asString()
        .endsWith("left out the run for 2027-01-01T03:00:00+00:00");
  }

  @Test
  void aUserHasOnlySoMany() {
    IntFunction<AppSpec> named =
        n -> spec("{name: n" + n + ", schedule: '@every 1d', tasks: {t: {command: [x]}}}");
    IntStream.range(0, ScheduleSubmits.SCHEDULES_PER_USER)
        .forEach(n -> submit(ANN, named.apply(n)));

    assertThatThrownBy(() -> submit(ANN, named.apply(-1)))
        .hasMessageContaining("limit of 200 schedules");
    assertThat(submit(ANN, named.apply(0)).created()).isFalse();
  }

  private AppId runNow(String key) {
    return call((schedules, now) -> schedules.run(ANN.holder(), stored(), key, now)).id();
  }

  private void revoke(Revocation revocation) {
    cluster.withTenants(tenants -> tenants.revoke(BOB.holder(), revocation));
  }

  private void delete(SecretId secret) {
    cluster.withTenants(tenants -> tenants.secrets().delete(ANN.holder(), secret, 0));
  }
}
