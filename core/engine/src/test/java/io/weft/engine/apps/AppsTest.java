package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.id;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterCall;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An app from its submit until it is forgotten. */
class AppsTest {
  private static final Caller OTHER = new Caller("other", List.of(), Caller.Role.USER);

  private final EngineHarness cluster = new EngineHarness();

  @Test
  void anAppGetsAMasterThenItsAsksAndFreesEverythingAtItsEnd() {
    cluster.join(node("a", 4));
    assertThat(cluster.during(() -> cluster.ask(cluster.submit("job"), "t", 2, gib(1))))
        .isEqualTo(
            """
        entry AppSubmitted app-1
        entry ContainerGranted c-1-1
        to a: start c-1-1 as master of app-1
        entry AskAdded app-1
        to c-1-1: ok
        entry ContainerGranted c-1-2
        entry ContainerGranted c-1-3
        to a: start c-1-2 as t[0] of app-1
        to a: start c-1-3 as t[1] of app-1
        """);
    assertThat(cluster.during(() -> cluster.exit(id("c-1-2"), 0)))
        .isEqualTo(
            """
        entry ContainerEnded c-1-2 exited
        to c-1-1: exit of c-1-2
        to a: forget c-1-2
        """);
    assertThat(
            cluster.during(
                () -> cluster.call(id("c-1-1"), new MasterCall.Finish(Outcome.succeeded()))))
        .isEqualTo(
            """
        entry AppEnded app-1
        to a: stop c-1-1
        to a: stop c-1-3
        to c-1-1: ok
        """);
    assertThat(cluster.state().node("a").allocated())
        .as("until the node reports the end")
        .isEqualTo(gib(1));
    cluster.exit(id("c-1-3"), 143);
    assertThat(cluster.state().node("a").allocated()).isEqualTo(Resources.NONE);
  }

  @Test
  void aRepeatedSubmitReturnsItsAppEvenAfterARestartAndAnotherSpecIsRefused() {
    AppId first = cluster.submit(keyed(OWNER, "job"));
    assertThat(cluster.submit(keyed(OWNER, "job"))).isEqualTo(first);
    cluster.restart();
    assertThat(cluster.submit(keyed(OWNER, "job"))).isEqualTo(first);
    assertThatThrownBy(() -> cluster.submit(keyed(OWNER, "changed")))
        .hasMessageContaining("already made app-1 from another spec");
    assertThat(cluster.state().apps()).hasSize(1);
    assertThat(cluster.submit(keyed(OTHER, "job")))
        .as("keys are each user's own")
        .isNotEqualTo(first);
  }

  @Test
  void aFinalStateNeverChanges() {
    cluster.join(node("a", 4));
    AppId app = cluster.submit("job");
    cluster.kill("job");
    assertThat(cluster.during(() -> cluster.kill("job"))).isEmpty();
    cluster.call(id("c-1-1"), new MasterCall.Finish(Outcome.succeeded()));
    assertThat(cluster.report(app).state()).isEqualTo(AppState.KILLED);
  }

  @Test
  void liveAppsAreCappedAndTheLongestEndedAreForgotten() {
    EngineHarness small =
        new EngineHarness(
            EngineHarness.BY_PRIORITY,
            new EngineLimits(
                Duration.ofSeconds(10),
                Duration.ZERO,
                Duration.ZERO,
                3,
                2,
                1,
                Duration.ofMinutes(1),
                Quotas.DEFAULT,
                StateLimits.NONE));
    small.submit("first");
    small.submit("second");
    assertThatThrownBy(() -> small.submit("third")).hasMessageContaining("limit of 2 live apps");
    small.kill("second");
    small.elapse(1);
    small.kill("first");
    assertThat(small.during(() -> small.elapse(1))).isEqualTo("entry AppForgotten app-2\n");
    small.restart();
    assertThat(small.submit("third")).as("an id is never used again").isEqualTo(new AppId(3));
    assertThat(small.during(() -> small.elapse(58))).isEmpty();
    assertThat(small.during(() -> small.elapse(2)))
        .as("by its age")
        .isEqualTo("entry AppForgotten app-1\n");
  }

  private static SubmitRequest keyed(Caller caller, String name) {
    return new SubmitRequest(caller, spec(name, 0), MasterSpec.BATCH, "key");
  }
}
