package io.weft.engine.canary;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What each change does to an app with canaries. It begins with three instances of version 1. */
class PromotionTest extends CanaryDriver {
  private static final String SECOND = web("v2", "canary: 1");

  @BeforeEach
  void runFirstVersion() {
    cluster.join(node("a", 16));
    deploy(web("v1", "instances: 3, canary: 1"));
    assertThat(wanted()).as("a first deploy").isEqualTo("3 web v1");
    accept();
  }

  @Test
  void anUpdateWaitsThroughATakeoverUntilItIsPromotedWhichMayBeRepeated() {
    SubmitReport update = deploy(SECOND);
    assertThatThrownBy(this::promote).hasMessageContaining("not ready yet");
    accept();
    accept();
    takeOver(node("a", 16));

    assertThat(wanted()).isEqualTo("3 web v1, 1 web v2 canary");
    assertThat(rollout().canary())
        .isEqualTo(new RolloutReport.Canary(update.revision(), 1, true, Map.of("web", 1)));
    assertThat(promote().changes()).containsExactly("services.web.command: [v1] -> [v2]");
    takeOver(node("a", 16));
    assertThat(wanted()).isEqualTo("3 web v2");
    assertThat(rollout().canary()).isNull();
    assertThat(promote().changed()).isFalse();
    assertThat(deploy(SECOND).changed()).isFalse();
    accept();
    assertThat(promote().changed()).isFalse();
    assertThat(cluster.events("canary-ready")).hasSize(1);
    assertThat(cluster.events("promoted")).containsExactly("shop was promoted to version 2");
  }

  @Test
  void aPromotionWithoutCanariesIsRefusedAndNamesARevert() {
    assertThatThrownBy(this::promote)
        .hasMessage("app-1 has no canaries to promote: it is at version 1");
    deploy(SECOND);
    accept();
    promote();
    accept();
    deploy(web("v3", "canary: 1"));
    accept();
    assertThatThrownBy(() -> change((changes, found) -> changes.promote(OWNER, found, 2, null, 0)))
        .hasMessageContaining("no canaries of version 2");

    call(new MasterCall.RejectVersion(3, "it threw"));

    assertThat(wanted()).isEqualTo("3 web v2");
    assertThatThrownBy(this::promote).hasMessageContaining("version 3 was reverted: it threw");
  }

  @Test
  void aPromotedVersionCanStillBeReverted() {
    deploy(SECOND);
    accept();
    promote();

    call(new MasterCall.RejectVersion(2, "it threw"));

    assertThat(wanted()).isEqualTo("3 web v1");
  }

  @Test
  void aCountThatTheUpdateNamesWaitsAndNoRollbackKeepsIt() {
    deploy(web("v2", "canary: 1, instances: 2"));
    accept();
    assertThat(wanted()).isEqualTo("3 web v1, 1 web v2 canary");
    assertThat(rollout().services().get(0).instances()).isEqualTo(3);

    rollBack();

    assertThat(wanted()).isEqualTo("3 web v1");
  }

  @Test
  void scalingSetsTheStableCountAndZeroRunsNoCanary() {
    deploy(web("v2", "canary: 1, instances: 5"));

    scale(5);
    assertThat(wanted()).isEqualTo("5 web v1, 1 web v2 canary");
    scale(0);
    assertThat(wanted()).isEqualTo("0 web v1, 0 web v2 canary");
    deploy(web("v2", "canary: 2, instances: 4"));
    assertThat(wanted()).isEqualTo("4 web v1, 2 web v2 canary");
  }

  @Test
  void aSleepingServiceWakesAtBothVersions() {
    String sleepy = "ports: [http], canary: 1, autoscale: {min: 0, max: 4, requests: 5}";
    deploy(web("v2", sleepy));
    accept();
    promote();
    accept();
    scale(0);

    deploy(web("v3", sleepy));

    assertThat(wanted()).isEqualTo("1 web v2, 1 web v3 canary");
  }

  @Test
  void nothingButAPromotionRollsTheCanariesVersionOut() {
    deploy(SECOND);
    accept();

    assertThatThrownBy(() -> deploy(web("v2", ""))).hasMessageContaining("would drop the 'canary'");
    assertThatThrownBy(this::restart).hasMessageContaining("use 'weft promote' or 'weft rollback'");
    assertThat(wanted()).isEqualTo("3 web v1, 1 web v2 canary");
  }

  @Test
  void aSecondUpdateHasToGetReadyByItself() {
    deploy(SECOND);
    accept();

    deploy(web("v3", "canary: 2"));
    assertThat(wanted()).isEqualTo("3 web v1, 2 web v3 canary");
    assertThatThrownBy(this::promote).hasMessageContaining("version 3 are not ready");
    deploy(web("v4", ""));
    assertThat(wanted()).isEqualTo("3 web v4");
  }

  @Test
  void aRestartARollbackAndANewCountHaveNoCanaries() {
    deploy(SECOND);
    accept();
    promote();
    accept();

    rollBack();
    assertThat(wanted()).isEqualTo("3 web v1");
    accept();
    deploy(web("v1", "instances: 4, canary: 2"));
    assertThat(wanted()).isEqualTo("4 web v1");
    restart();
    assertThat(wanted()).isEqualTo("4 web v3");
  }

  @Test
  void otherServicesWaitExceptThoseThatAreAdded() {
    deploy(web("v1", "") + ", db: {command: [v1]}, old: {command: [v1], instances: per-node}");
    accept();

    deploy(SECOND + ", db: {command: [v2]}, cache: {command: [v2], instances: 2}");
    accept();

    assertThat(wanted())
        .isEqualTo("3 web v1, 1 db v2, 1 old v2, 1 web v3 canary, 2 cache v3 canary");
    assertThat(cluster.state().app(app).slots().of("old")).isEqualTo(Map.of(0, "a"));
    promote();
    assertThat(wanted()).isEqualTo("3 web v3, 1 db v3, 2 cache v3");
    assertThat(cluster.state().app(app).slots().of("old")).isEmpty();
  }

  @Test
  void aDryRunNamesTheCanaries() {
    SubmitRequest request = new SubmitRequest(OWNER, spec(SECOND), MasterSpec.SERVICE, null);

    DryRunReport report = cluster.step(engine -> engine.dryRun(request, 0));

    assertThat(report.canaries()).isEqualTo(Map.of("web", 1));
    assertThat(report.replaced()).containsExactly("web");
    assertThat(wanted()).isEqualTo("3 web v1");
  }

  private void scale(int instances) {
    cluster.step(engine -> engine.scale(OWNER, app, null, instances, 0));
  }

  private void rollBack() {
    change((changes, found) -> changes.rollBack(OWNER, found, null, 0));
  }

  private void restart() {
    change((changes, found) -> changes.restart(OWNER, found, null, false, null, 0));
  }
}
