package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.services;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.ServiceSpec;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Blob;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.RolloutReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One app with services, whose master is c-1-1 and whose first version runs "v1". */
class RolloutsTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void deployFirstVersion() {
    cluster.join(node("a", 8));
    app = deploy("v1", 2).id();
  }

  @Test
  void theSameNameIsAnUpdateOfItsOwnersAppAndTheSameSpecChangesNothing() {
    assertThat(cluster.during(() -> assertThat(deploy("v1", 2).changed()).isFalse())).isEmpty();
    assertThat(cluster.during(() -> deploy("v2", 2)))
        .isEqualTo(
            """
            entry AppRevised app-1
            to c-1-1: revision 2 wants version 2
            """);
    assertThat(deploy("v2", 5))
        .as("a count is no new version")
        .isEqualTo(new SubmitReport(app, 3, 2, true, List.of("services.api.instances: 2 -> 5")));

    Caller other = new Caller("other", List.of(), Caller.Role.ADMIN);
    assertThat(cluster.deploy(other, services("shop", "v3", 1, null), null).id()).isNotEqualTo(app);
    assertThatThrownBy(() -> cluster.deploy(OWNER, services("shop", "v3", 1, "bus"), null))
        .hasMessageContaining("which an update cannot change");
  }

  @Test
  void aRejectedVersionRevertsToTheAcceptedOneAndKeepsAScaleFromMeanwhile() {
    accept(1);
    deploy("v2", 2);
    cluster.step(engine -> engine.scale(OWNER, cluster.idOf("shop"), null, 3, 0));

    cluster.call(cluster.master(app), new MasterCall.RejectVersion(2, "it threw"));

    assertThat(wanted()).isEqualTo("3 of [v1]");
    assertThat(cluster.report(app).rollout().rejection())
        .isEqualTo(new RolloutReport.Rejection(3, 2, "it threw"));
    assertThat(deploy("v2", 2).version()).as("another try is another version").isEqualTo(3);
  }

  @Test
  void aRejectedVersionTakesItsPriorityWithIt() {
    accept(1);
    cluster.deploy(OWNER, services("shop", "v2", 2, null).withPriority(5), null);
    assertThat(cluster.report(app).priority()).isEqualTo(5);

    cluster.call(cluster.master(app), new MasterCall.RejectVersion(2, "it threw"));

    assertThat(cluster.report(app).priority()).isZero();
  }

  @Test
  void aFirstVersionThatIsRejectedFailsTheApp() {
    cluster.call(cluster.master(app), new MasterCall.RejectVersion(1, "it threw"));

    assertThat(cluster.report(app).state()).isEqualTo(AppState.FAILED);
    assertThat(deploy("v2", 2).id()).isNotEqualTo(app);
  }

  @Test
  void aRepeatedRollbackGoesBackOnceEvenAcrossARestart() {
    accept(1);
    assertThatThrownBy(() -> rollBack("early")).hasMessageContaining("no earlier version");
    accept(deploy("v2", 4).revision());

    SubmitReport first = rollBack("key");
    accept(first.revision());
    cluster.restart();

    assertThat(rollBack("key")).isEqualTo(first);
    assertThat(wanted()).isEqualTo("4 of [v1]");
  }

  @Test
  void instancesSpreadOverNodesAndThenRacksHoweverFullThoseAre() {
    cluster.join(node("b", 64));
    cluster.join(
        new NodeProfile("c", "store", EngineHarness.gib(1), "far", List.of(), "none", "", 1, ""));
    deploy("v1", 3);

    assertThat(
            IntStream.range(0, 3)
                .mapToObj(index -> cluster.nodeOf(cluster.addInstance(app, index))))
        .containsExactly("b", "c", "a");
  }

  @Test
  void anAppSaysWhyAnInstanceIsMissingUntilItIsBack() {
    cluster.addInstance(app, 1);
    cluster.exit(cluster.addInstance(app, 0), 3);
    assertThat(cluster.report(app).message())
        .isEqualTo("restarting api[0], which exited with code 3");

    cluster.addInstance(app, 0);
    deploy("v1", 3);
    assertThat(cluster.report(app).message()).isEmpty();
  }

  @Test
  void anAppThatRestartsForEverDoesNotGrow() {
    for (int exits = 1; exits <= 210; exits++) {
      cluster.exit(cluster.addInstance(app, 0), 1);
      cluster.call(
          cluster.master(app), new MasterCall.SaveCheckpoint(new Blob(new byte[0]), exits));
    }

    assertThat(cluster.state().app(app).containers().all()).hasSizeLessThan(120);
    assertThat(cluster.state().app(app).asks().all()).hasSizeLessThan(120);
  }

  private SubmitReport deploy(String program, int instances) {
    return cluster.deploy(OWNER, services("shop", program, instances, null), null);
  }

  private SubmitReport rollBack(String key) {
    return cluster.step(
        engine ->
            engine.withVersions(
                cluster.idOf("shop"), (changes, found) -> changes.rollBack(OWNER, found, key, 0)));
  }

  private void accept(int revision) {
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(revision));
  }

  private String wanted() {
    ServiceSpec service = cluster.state().app(cluster.idOf("shop")).spec().services().get(0);
    return service.instances() + " of " + service.launch().command();
  }
}
