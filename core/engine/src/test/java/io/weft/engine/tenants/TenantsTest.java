package io.weft.engine.tenants;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.report.UsageReport;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Users' quotas and usage, and the retention of their logs. */
class TenantsTest {
  private static final Caller OTHER = new Caller("other", List.of(), Caller.Role.USER);
  private static final int DAY_SECONDS = 86_400;

  private final EngineHarness cluster =
      new EngineHarness(
          EngineHarness.BY_PRIORITY,
          new EngineLimits(
              Duration.ofSeconds(10),
              Duration.ofSeconds(30),
              Duration.ZERO,
              3,
              100,
              1,
              Duration.ofDays(30),
              new Quotas(2, 100, Duration.ofHours(1), 1000),
              StateLimits.NONE));

  @Test
  void anUploadIsItsUsersForAnHourAndTheAllowanceSaysWhenItHasRoom() {
    upload("a", 60);
    cluster.pause(600);
    upload("b", 30);

    assertThatThrownBy(() -> upload("c", 20)).hasMessageEndingWith("try again in 50m");
    assertThatThrownBy(() -> upload("c", 80)).hasMessageEndingWith("try again in 1h");

    cluster.pause(3000);
    upload("c", 20);
    assertThat(cluster.state().blobs().inUse()).containsExactly("b", "c");
  }

  @Test
  void onlyAUsersOwnPendingAppsCountAgainstThem() {
    cluster.submit("one");
    cluster.submit("two");

    assertThatThrownBy(() -> cluster.submit("three"))
        .hasMessage("owner has the limit of 2 pending apps; try again in 10s");
    cluster.submit(
        new SubmitRequest(OTHER, EngineHarness.spec("theirs", 0), MasterSpec.BATCH, null));
    cluster.kill("one");
    assertThat(cluster.submit("three")).isEqualTo(new AppId(4));
  }

  @Test
  void usageIsSpreadOverDaysAndIsTheSameBeforeAndAfterAContainersEnd() {
    cluster.join(node("a", 8));
    AppId app = cluster.submit("job");
    cluster.ask(app, "t", 1, gib(2));
    cluster.pause(2 * DAY_SECONDS + 100);
    UsageReport whole =
        new UsageReport(
            "owner", "root.default", 1, 2 * (2 * DAY_SECONDS + 100), 2 * DAY_SECONDS + 100, 0);
    assertThat(usage(0)).containsExactly(whole);

    cluster.exit(cluster.liveTasks(app).get(0).id(), 0);
    cluster.restart();
    assertThat(usage(0)).containsExactly(whole);
    assertThat(usage(cluster.nowMillis()))
        .containsExactly(new UsageReport("owner", "root.default", 1, 200, 100, 0));
    assertThat(cluster.reports().usage("other"::equals, 0, cluster.nowMillis())).isEmpty();
  }

  @Test
  void theOldestLogsGoBySizeAndByAgeAndTheReasonStays() {
    AppId app = cluster.submit("job");
    collect(app, "old", 600);
    cluster.pause(10);
    collect(app, "new", 600);
    cluster.pause(1);
    assertThat(cluster.state().blobs().inUse()).containsExactly("new");
    assertThat(cluster.state().app(app).logs().removal().reason()).contains("maxLogs");

    cluster.pause(3600);
    assertThat(cluster.state().blobs().inUse()).isEmpty();
    assertThat(cluster.state().app(app).logs().removal().reason()).contains("keepLogs");
  }

  @Test
  void bundlesAreMergedOnceTheirAppIsOverOrHasMany() {
    AppId brief = cluster.submit("brief");
    AppId lasting = cluster.submit("lasting");
    IntStream.range(0, 32).forEach(n -> collect(n < 2 ? brief : lasting, "b" + n, 1));
    cluster.pause(5);
    assertThat(dueMerges()).isEmpty();

    cluster.kill("brief");
    IntStream.range(32, 35).forEach(n -> collect(lasting, "b" + n, 1));
    for (LogRetention.Merge merge : dueMerges()) {
      cluster.step(engine -> engine.withLogs(logs -> logs.merged(merge, "of " + merge.app(), 9)));
    }
    assertThat(cluster.state().blobs().inUse()).containsExactly("of app-1", "of app-2");
  }

  private void upload(String sha256, long bytes) {
    cluster.withTenants(tenants -> tenants.uploaded(OWNER, sha256, bytes, cluster.nowMillis()));
  }

  private List<UsageReport> usage(long sinceMillis) {
    return cluster.reports().usage("owner"::equals, sinceMillis, cluster.nowMillis());
  }

  private void collect(AppId app, String sha256, long bytes) {
    ContainerId id = new ContainerId(1, 1);
    cluster.step(
        engine ->
            engine.withLogs(
                logs ->
                    logs.collected(
                        app, new AppLogs.Bundle(sha256, bytes, "a", id, id, cluster.nowMillis()))));
  }

  private List<LogRetention.Merge> dueMerges() {
    return cluster.step(engine -> engine.withLogs(logs -> logs.dueMerges(cluster.nowMillis())));
  }
}
