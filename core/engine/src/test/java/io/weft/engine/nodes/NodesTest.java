package io.weft.engine.nodes;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.id;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One app with its master, c-1-1, on node a, and two workers, c-1-2 and c-1-3, on node b. */
class NodesTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void runTwoWorkers() {
    cluster.join(node("a", 1));
    cluster.join(node("b", 8));
    app = cluster.submit("job");
    cluster.ask(app, "t", 2, gib(2));
    cluster.start(id("c-1-2"));
  }

  @Test
  void aSilentNodeIsLostAndTheMasterIsTold() {
    assertThat(cluster.during(() -> cluster.elapse(10, "a"))).isEmpty();
    assertThat(cluster.during(() -> cluster.elapse(1, "a")))
        .isEqualTo(
            """
        entry NodeLost b
        entry ContainerEnded c-1-2 node-lost
        entry ContainerEnded c-1-3 node-lost
        end the session of b
        to c-1-1: exit of c-1-2
        to c-1-1: exit of c-1-3
        """);
    assertThat(cluster.send("b")).as("it has to join again").isFalse();
  }

  @Test
  void aNodeThatWasToldToStopGetsTheGraceToo() {
    cluster.deregister("b");

    assertThat(cluster.during(() -> cluster.elapse(40, "a"))).isEmpty();
    assertThat(cluster.during(() -> cluster.elapse(1, "a"))).startsWith("entry NodeLost b");
  }

  @Test
  void thatGraceEndsWithItsReturn() {
    cluster.deregister("b");
    cluster.join(node("b", 8));

    assertThat(cluster.during(() -> cluster.elapse(11, "a"))).startsWith("entry NodeLost b");
  }

  @Test
  void aLostNodeThatReturnsKillsWhatWasWrittenOff() {
    cluster.elapse(11, "a");
    NodeEvent lateExit = new NodeEvent.Ended(id("c-1-3"), Exit.of(ExitCause.EXITED, 0, ""));
    assertThat(
            cluster.during(
                () ->
                    cluster.join(
                        node("b", 8), new NodeEvent.Started(id("c-1-2"), 1, null), lateExit)))
        .isEqualTo(
            """
        entry NodeJoined b
        to b: kill c-1-2
        to b: forget c-1-3
        """);
  }

  @Test
  void aQuietNodeGetsNoWorkUntilItIsHeardAgain() {
    cluster.elapse(4, "a");
    assertThat(cluster.during(() -> cluster.ask(app, "more", 1, gib(2)))).doesNotContain("Granted");
    assertThat(cluster.during(() -> cluster.send("b"))).contains("to b: start c-1-4");
  }

  @Test
  void aJoinRepeatsLostStartsButNeverOneThatHasRun() {
    assertThat(cluster.during(() -> cluster.join(node("b", 8))))
        .isEqualTo(
            """
        entry ContainerEnded c-1-2 node-lost
        to c-1-1: exit of c-1-2
        to b: start c-1-3 as t[1] of app-1
        """);
  }

  @Test
  void aJoinRepeatsLostStops() {
    cluster.kill("job");
    assertThat(
            cluster.during(
                () -> cluster.join(node("b", 8), new NodeEvent.Started(id("c-1-2"), 1, null))))
        .isEqualTo(
            """
        entry ContainerEnded c-1-3 killed
        to b: stop c-1-2
        """);
  }

  @Test
  void afterARestartNodesGetAGraceAndGrantsCarryTheNewEpoch() {
    cluster.restart();
    cluster.join(node("a", 1), new NodeEvent.Started(id("c-1-1"), 1, null));
    assertThat(cluster.during(() -> cluster.elapse(40, "a"))).isEmpty();
    assertThat(cluster.during(() -> cluster.ask(app, "more", 1, gib(1)))).contains("start c-2-4");
    assertThat(cluster.during(() -> cluster.elapse(1))).startsWith("entry NodeLost b");
  }

  @Test
  void afterAPauseOfItsOwnTheManagerGivesTheSameGraceEvenToANodeThatItHasHeard() {
    assertThat(
            cluster.during(
                () -> {
                  cluster.pause(600);
                  cluster.send("b");
                  cluster.elapse(40, "a");
                }))
        .isEmpty();
    assertThat(cluster.during(() -> cluster.elapse(1, "a"))).startsWith("entry NodeLost b");
  }

  @Test
  void whileMostNodesAreSilentNoneIsLostAndThenTheyHaveTimeToComeBack() {
    Stream.of("c", "d", "e").forEach(name -> cluster.join(node(name, 1)));

    assertThat(cluster.during(() -> cluster.elapse(60, "a", "c")))
        .isEqualTo(
            "alert: 3 of 5 nodes are silent at once, so their containers are not replaced for up to 5m; check the network\n");
    assertThat(cluster.during(() -> cluster.elapse(12, "a", "c", "d"))).isEqualTo("all clear\n");
    assertThat(cluster.during(() -> cluster.elapse(1, "a", "c", "d")))
        .contains("NodeLost b", "NodeLost e");
  }

  @Test
  void nodesThatTakeTurnsToJoinANewResourceManagerRaiseNoAlertUntilTheyStop() {
    List<String> others = List.of("c", "d", "e", "f", "g", "h", "i");
    others.forEach(name -> cluster.join(node(name, 1)));
    cluster.restart();

    for (int joined = 1; joined <= 3; joined++) {
      cluster.join(node(others.get(joined - 1), 1));
      assertThat(cluster.during(() -> cluster.elapse(2, "c", "d", "e"))).isEmpty();
    }
    assertThat(cluster.during(() -> cluster.elapse(2, "c", "d", "e"))).startsWith("alert: 6 of 9");
  }

  @Test
  void aTickCountsNoSilenceForANodeThatWasHeardDuringItEvenIfItsSessionHasBroken() {
    cluster.elapse(2, "a");
    cluster.disconnect("b");
    cluster.step(
        engine -> {
          engine.onHeartbeats(List.of("b"));
          return engine.tick(2000, cluster.nowMillis());
        });

    assertThat(cluster.during(() -> cluster.elapse(10, "a"))).isEmpty();
    assertThat(cluster.during(() -> cluster.elapse(1, "a"))).startsWith("entry NodeLost b");
  }

  @Test
  void nodesThatStaySilentAreLostInTheEndHoweverManyTheyAre() {
    assertThat(cluster.during(() -> cluster.elapse(300)))
        .startsWith("alert: 2 of 2")
        .hasLineCount(1);
    assertThat(cluster.during(() -> cluster.elapse(5)))
        .contains("NodeLost a", "NodeLost b", "all clear");
  }

  @Test
  void anAskThatOnlyALostNodeFitsWaitsAndSaysWhy() {
    cluster.elapse(11, "a");
    cluster.ask(app, "again", 1, gib(2));
    assertThat(cluster.report(app).message())
        .isEqualTo("waiting for a node that can fit 2 GiB, 1 cpu, as no healthy one can");
  }

  @Test
  void heartbeatsAndSamplesAreShownButNeverJournaled() {
    Usage usage = new Usage(1, 2, 3, 4, 5);
    assertThat(cluster.during(() -> cluster.send("b", new NodeEvent.Sampled(id("c-1-2"), usage))))
        .isEmpty();
    assertThat(
            cluster
                .reports()
                .status(cluster.state().app(cluster.idOf("job")), id("c-1-2"), 1, 0)
                .get()
                .containers()
                .get(0)
                .usage())
        .isEqualTo(usage);
  }

  @Test
  void aSecondNodeManagerCannotTakeALiveNodesName() {
    NodeProfile twin =
        new NodeProfile(
            "b", "another store", gib(1), "rack", List.of(), "none", "", 2, "twin.yaml");
    assertThatThrownBy(() -> cluster.join(twin)).hasMessageContainingAll("b.yaml", "change 'id'");
  }
}
