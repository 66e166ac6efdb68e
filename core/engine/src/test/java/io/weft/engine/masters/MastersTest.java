package io.weft.engine.masters;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.id;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.Outcome;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Blob;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One app whose master, c-1-1, has five workers, c-1-2 to c-1-6. */
class MastersTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void runFiveWorkers() {
    cluster.join(node("a", 8));
    app = cluster.submit("job");
    cluster.start(cluster.master(app));
    cluster.ask(app, "t", 5, gib(1));
    cluster.liveTasks(app).forEach(worker -> cluster.start(worker.id()));
  }

  @Test
  void theNextAttemptLearnsOfFourLiveWorkersAndOneExitAndTheOldOneIsRefused() {
    cluster.exit(id("c-1-1"), 1);
    cluster.exit(id("c-1-4"), 0);
    assertThat(cluster.during(() -> cluster.call(id("c-1-7"), new MasterCall.Register(false))))
        .isEqualTo(
            """
        to c-1-7: attempt 2, checkpoint of 0 exits, exits [c-1-4], live [c-1-2, c-1-3, c-1-5, c-1-6]
        to c-1-7: ok
        """);
    assertThat(cluster.liveTasks(app))
        .extracting(Container::pid)
        .containsExactly(1002L, 1003L, 1005L, 1006L);
    assertThat(
            cluster.during(
                () -> cluster.call(id("c-1-1"), new MasterCall.Finish(Outcome.succeeded()))))
        .isEqualTo("to c-1-1: FORBIDDEN c-1-1 is not an app's current master\n");
  }

  @Test
  void neitherAWorkerNorAnotherNodeCanSpeakForTheMaster() {
    cluster.join(node("b", 1));
    MasterCall finish = new MasterCall.Finish(Outcome.succeeded());
    assertThat(cluster.during(() -> cluster.call(id("c-1-2"), finish)))
        .startsWith("to c-1-2: FORBIDDEN");
    assertThat(
            cluster.during(
                () -> cluster.send("b", new NodeEvent.FromMaster(id("c-1-1"), 1, finish))))
        .startsWith("to c-1-1: FORBIDDEN");
  }

  @Test
  void aRepeatedAskGrantsNothingAndItsKeyCannotBeReused() {
    cluster.exit(id("c-1-2"), 0);
    cluster.restart();
    cluster.join(
        node("a", 8),
        cluster.state().node("a").containers().stream()
            .map(NodeEvent.Preparing::new)
            .toArray(NodeEvent[]::new));
    assertThat(cluster.during(() -> cluster.ask(app, "t", 5, gib(1)))).isEqualTo("to c-1-1: ok\n");
    assertThat(cluster.during(() -> cluster.ask(app, "t", 6, gib(1))))
        .isEqualTo("to c-1-1: CONFLICT the key 't' already names another ask\n");
  }

  @Test
  void exitsAreKeptUntilACheckpointCoversThem() {
    Stream.of("c-1-5", "c-1-2", "c-1-3").forEach(worker -> cluster.exit(id(worker), 0));
    cluster.call(id("c-1-1"), checkpoint(2, 2));
    cluster.call(id("c-1-1"), checkpoint(1, 1));
    assertThat(cluster.during(() -> cluster.call(id("c-1-1"), new MasterCall.Register(false))))
        .contains("checkpoint of 2 exits, exits [c-1-3]");
    assertThat(cluster.state().app(app).recovery().checkpoint().length()).isEqualTo(2);
    assertThat(cluster.during(() -> cluster.call(id("c-1-1"), checkpoint(1, 4))))
        .startsWith("to c-1-1: INVALID");
    assertThat(cluster.during(() -> cluster.call(id("c-1-1"), checkpoint((1 << 20) + 1, 3))))
        .startsWith("to c-1-1: TOO_LARGE");
  }

  @Test
  void theThirdFailureOfItsMasterFailsTheApp() {
    cluster.exit(cluster.master(app), 1);
    cluster.exit(cluster.master(app), 1);
    assertThat(cluster.during(() -> cluster.exit(cluster.master(app), 9)))
        .contains("entry AppEnded app-1", "stop c-1-2", "stop c-1-6")
        .doesNotContain("start");
    assertThat(cluster.report(app).message())
        .isEqualTo("its master failed 3 times; the last one exited with code 9");
  }

  @Test
  void aMasterThatIsLostWithItsNodeManagerUsesNoAttempt() {
    for (int restart = 0; restart < 5; restart++) {
      cluster.join(node("a", 8));
      cluster.start(cluster.master(app));
    }
    assertThat(cluster.state().app(app).containers().masterAttempts()).isEqualTo(6);
    assertThat(cluster.report(app).state()).isEqualTo(AppState.RUNNING);
  }

  private static MasterCall checkpoint(int bytes, long exitsCovered) {
    return new MasterCall.SaveCheckpoint(new Blob(new byte[bytes]), exitsCovered);
  }
}
