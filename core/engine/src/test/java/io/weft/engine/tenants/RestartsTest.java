package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RestartsTest extends TeamDriver {
  @Test
  void aRestartIsANewVersionOfTheSameSpecAndItsKeyMakesItOnce() {
    AppId app = rollOut(ALICE, shopAt("v1"));

    SubmitReport restart = restart(app, null, "key");

    assertThat(restart.changes())
        .containsExactly("services.web: restarted", "services.db: restarted");
    assertThat(restart(app, null, "key")).isEqualTo(restart);
    assertThat(versions(app)).isEqualTo(Map.of("web", 2, "db", 2, "idle", 1));
    assertThat(submit(ALICE, shopAt("v1")).changed()).isFalse();
    assertThat(restart(app, "idle", null).changed()).isFalse();
    assertThatThrownBy(() -> restart(app, "dv", null)).hasMessageContaining("[web, db, idle]");
  }

  @Test
  void aRollbackSkipsRestartsAndLeavesARestartedServiceAlone() {
    AppId app = rollOut(ALICE, shopAt("v1"));
    accept(restart(app, "web", null));
    assertThatThrownBy(() -> rollBack(ALICE, app)).hasMessageContaining("no earlier version");
    rollOut(ALICE, shopAt("v2"));
    accept(restart(app, null, null));

    SubmitReport back = rollBack(ALICE, app);

    assertThat(back.changes()).containsExactly("services.web.command: [v2] -> [v1]");
    assertThat(versions(app)).isEqualTo(Map.of("web", 2, "db", 4, "idle", 1));
    accept(back);
    assertThat(rollBack(ALICE, app).changes())
        .containsExactly("services.web.command: [v1] -> [v2]");
  }

  @Test
  void aRestartThatFailsOrIsRolledBackKeepsTheOldInstances() {
    AppId app = rollOut(ALICE, shopAt("v1"));

    cluster.call(
        cluster.master(app),
        new MasterCall.RejectVersion(restart(app, null, null).version(), "it threw"));
    assertThat(versions(app).values()).containsOnly(1);

    restart(app, null, null);
    rollBack(ALICE, app);
    assertThat(versions(app).values()).containsOnly(1);
  }

  @Test
  void aJobAndAnEndedAppAreRefused() {
    AppId app = rollOut(ALICE, shopAt("v1"));
    cluster.kill("shop");

    assertThatThrownBy(() -> restart(app, null, null)).hasMessageContaining("deploy it again");
    assertThatThrownBy(() -> restart(cluster.submit("job"), null, null))
        .hasMessageContaining("only services");
  }

  private static AppSpec shopAt(String program) {
    return spec(
        "{name: shop, services: {web: {command: [%s]}, db: {command: [db]}, idle: {command: [idle], instances: 0}}}"
            .formatted(program));
  }

  private Map<String, Integer> versions(AppId app) {
    return cluster.state().app(app).revisions().current().serviceVersions();
  }

  @Test
  void anOwnerWhoHasLeftTheGroupCannotStartCodeWithItsSecrets() {
    AppId app = rollOut(ALICE, shopAt("v1").withGroup("team"));
    rollOut(ALICE, shopAt("v2").withGroup("team"));
    Caller left = new Caller("alice", List.of(), Caller.Role.USER);

    assertThatThrownBy(() -> rollBack(left, app)).hasMessageContaining("not in the group");
    assertThatThrownBy(
            () ->
                cluster.step(
                    engine ->
                        engine.withVersions(
                            app,
                            (changes, found) ->
                                changes.restart(left, found, null, false, null, 0))))
        .hasMessageContaining("not in the group");
    assertThatThrownBy(
            () ->
                cluster.step(
                    engine ->
                        engine.withVersions(
                            app, (changes, found) -> changes.promote(left, found, null, null, 0))))
        .hasMessageContaining("not in the group");
  }
}
