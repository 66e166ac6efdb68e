package io.weft.engine;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Stdin;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A cluster that begins at level 1, with the node "old" at that level. */
class FeatureLevelsTest {
  private static final AppSpec WITH_RETRY_DELAY =
      AppSpec.ofTasks(
          "job",
          List.of(
              TaskSpec.of("t", 1, gib(1), Launch.of("true"))
                  .withRules(TaskRules.DEFAULT.withRetryDelay(Duration.ofSeconds(9)))));

  private final EngineHarness cluster =
      new EngineHarness(new SchedulerPlugins(EngineHarness.BY_PRIORITY), EngineLimits.DEFAULT, 1);

  @BeforeEach
  void joinOldNode() {
    join("old", 1, 64);
  }

  @Test
  void aSpecIsRefusedUntilItsLevelIsInForceAndTheLevelNeverFalls() {
    assertThatThrownBy(this::submit)
        .hasMessageStartingWith(
            "'retryDelay' needs feature level 2, and the cluster is at level 1");
    cluster.deploy(OWNER, service(ServiceSpec.DEFAULT_PROBATION), null);
    assertThatThrownBy(() -> cluster.deploy(OWNER, service(Duration.ofMinutes(1)), null))
        .hasMessageStartingWith("'probation' needs feature level 2");

    raise(2);
    raise(1);
    cluster.restart();

    assertThat(cluster.state().app(submit()).featureLevel()).isEqualTo(2);
  }

  @Test
  void anAppWaitsForANodeOfItsLevelAndSaysSoWhileOthersRun() {
    raise(2);
    AppId app = submit();
    assertThat(cluster.nodeOf(cluster.master(cluster.submit("plain")))).isEqualTo("old");
    assertThat(cluster.report(app).message()).isEqualTo("waiting for a node at feature level 2");
    assertThat(cluster.why(app).get(0).message()).contains("at feature level 2");

    join("new", 2, 2);
    cluster.ask(app, "t", 5, gib(1));

    assertThat(cluster.state().app(app).containers().live())
        .extracting(Container::node)
        .containsExactly("new", "new", "new");
  }

  @Test
  void onlyATerminalMayKeepAJobOffAnOldNode() {
    raise(2);
    join("new", 2, 2);

    assertThatThrownBy(() -> deployWith(Stdin.PIPE)).hasMessageContaining("every node");
    assertThatThrownBy(() -> deployWith(Stdin.KEYBOARD)).hasMessageContaining("every node");
    assertThat(cluster.nodeOf(cluster.master(deployWith(Stdin.TERMINAL)))).isEqualTo("new");
  }

  @Test
  void aMasterOnAnOldNodeNeverHearsOfAnUpdateThatItCouldNotRead() {
    raise(2);
    AppId app = cluster.deploy(OWNER, service(ServiceSpec.DEFAULT_PROBATION), null).id();
    ContainerId first = cluster.master(app);
    join("new", 2, 2);

    String update =
        cluster.during(() -> cluster.deploy(OWNER, service(Duration.ofMinutes(1)), null));
    cluster.send("old", new NodeEvent.Ended(first, Exit.of(ExitCause.KILLED, 137, "was killed")));

    assertThat(update).contains("stop " + first).doesNotContain("to " + first);
    assertThat(cluster.nodeOf(cluster.master(app))).isEqualTo("new");
    assertThat(cluster.state().app(app).containers().masterFailures()).isZero();
  }

  @Test
  void aNodeThatComesBackOlderIsNotToldAgainToStartWhatItCannotRead() {
    raise(2);
    join("new", 2, 2);
    AppId app = submit();
    cluster.disconnect("new");

    assertThat(cluster.during(() -> join("new", 1, 2))).doesNotContain("start ");
    assertThat(cluster.state().app(app).needsMaster()).isTrue();
  }

  @Test
  void anUpdateThatNoNodeCouldRunIsRefusedAndTheMasterStays() {
    raise(2);
    AppId app = cluster.deploy(OWNER, service(ServiceSpec.DEFAULT_PROBATION), null).id();

    assertThatThrownBy(() -> cluster.deploy(OWNER, service(Duration.ofMinutes(1)), null))
        .hasMessageContaining("needs feature level 2, which no healthy node has");
    assertThat(cluster.state().app(app).containers().master().orElseThrow().stopCause()).isNull();
  }

  @Test
  void aServiceThatDropsTheNewKeyRunsOnOldNodesAgain() {
    raise(2);
    join("new", 2, 2);
    AppId app = cluster.deploy(OWNER, service(Duration.ofMinutes(1)), null).id();
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(1));
    join("new", 1, 2);
    assertThat(cluster.state().app(app).needsMaster()).isTrue();

    cluster.deploy(OWNER, service(ServiceSpec.DEFAULT_PROBATION), null);

    assertThat(cluster.state().app(app).needsMaster()).isFalse();
  }

  @Test
  void aDrainMovesAMasterOnlyOnceANodeOfItsLevelCanTakeIt() {
    raise(2);
    join("new", 2, 2);
    ContainerId master = cluster.master(submit());

    assertThat(cluster.during(() -> cluster.drain(OWNER, "new", 3600))).doesNotContain("stop ");
    join("newer", 2, 2);
    assertThat(cluster.during(() -> cluster.tick(200))).contains("stop " + master);
  }

  @Test
  void anAskThatOnlyAnOldNodeIsLargeEnoughForSaysSo() {
    raise(2);
    join("new", 2, 2);
    AppId app = submit();

    cluster.ask(app, "t", 1, gib(8));

    assertThat(cluster.report(app).message()).isEqualTo("waiting for a node at feature level 2");
  }

  private AppId submit() {
    return cluster.submit(new SubmitRequest(OWNER, WITH_RETRY_DELAY, MasterSpec.BATCH, null));
  }

  private void raise(int level) {
    cluster.step(engine -> engine.withManagers(managers -> managers.raiseFeatureLevel(level, 0)));
  }

  private void join(String id, int level, long gibibytes) {
    cluster.join(
        Profiles.of(id, gibibytes, DaemonVersion.heldAt(level), List.of(), NodeAbilities.ALL));
  }

  private static AppSpec service(Duration probation) {
    return AppSpec.ofServices(
        "shop",
        List.of(ServiceSpec.of("api", 1, gib(1), Launch.of("serve")).withProbation(probation)));
  }

  private AppId deployWith(Stdin kind) {
    TaskSpec task = TaskSpec.of("t", 1, gib(1), Launch.of("cat").withStdin(kind));
    return cluster.deploy(OWNER, AppSpec.ofTasks("job", List.of(task)), null).id();
  }
}
