package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.SecretId;
import io.weft.protocol.report.DryRunReport;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DryRunsTest extends TeamDriver {
  @Test
  void itSaysWhatTheSubmitThenDoes() {
    set(ALICE, SecretId.ofUser("alice", "db"), "value");
    AppSpec first = shop("group: team", naming("db"));
    assertThat(dryRun(ALICE, first))
        .isEqualTo(
            new DryRunReport(
                null,
                "shop",
                "alice",
                "team",
                "root.default",
                true,
                List.of(),
                List.of(),
                Map.of(),
                List.of(),
                List.of()));
    AppId app = rollOut(ALICE, first);
    assertThat(app.number()).isEqualTo(1);

    assertThat(dryRun(BOB, first).changed()).isFalse();
    assertThat(dryRun(BOB, shop("", "instances: 2, " + naming("db"))).replaced()).isEmpty();
    AppSpec second = shop("", "secrets: {PASSWORD: hush}");
    DryRunReport update = dryRun(BOB, second);
    assertThat(update.id()).isEqualTo(app);
    assertThat(update.replaced()).containsExactly("web");
    assertThat(update.changes())
        .containsExactly("services.web.secrets.PASSWORD: {secret: db} -> <hidden>")
        .isEqualTo(submit(BOB, second).changes());
  }

  @Test
  void itRefusesWhatTheSubmitRefusesInTheSameWords() {
    rollOut(ALICE, shop("", ""));

    for (AppSpec bad :
        List.of(
            shop("", naming("absent")),
            shop("bus: other", ""),
            shop("group: dev", ""),
            shop("", "memory: 1000g"),
            spec("tasks: {a: {command: [a], memory: 1000g}}"))) {
      String refusal = catchThrowable(() -> submit(ALICE, bad)).getMessage();
      assertThatThrownBy(() -> dryRun(ALICE, bad)).hasMessage(refusal);
    }
  }

  private DryRunReport dryRun(Caller caller, AppSpec spec) {
    return cluster.step(
        engine -> {
          Decision<DryRunReport> decision =
              engine.dryRun(new SubmitRequest(caller, spec, MasterSpec.of(spec), null), 0);
          assertThat(decision.entries()).isEmpty();
          assertThat(decision.effects()).isEmpty();
          return decision;
        });
  }
}
