package io.weft.engine.nodes;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.id;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Caller;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One app with its master, c-1-1, and a task, c-1-2, on the only node. */
class DrainsTest {
  private static final Caller ADMIN = new Caller("root", List.of(), Caller.Role.ADMIN);

  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void runOneTask() {
    cluster.join(node("a", 8));
    app = cluster.submit("job");
    cluster.ask(app, "t", 1, gib(1));
    cluster.start(id("c-1-2"));
  }

  @Test
  void aMasterMovesAtOnceAndATaskAtTheDeadlineEvenAfterARestart() {
    cluster.join(node("b", 8));
    assertThat(cluster.during(() -> cluster.drain(ADMIN, "a", 3)))
        .isEqualTo(
            """
            entry DrainChanged a
            entry StopOrdered c-1-1
            to a: stop c-1-1
            """);
    cluster.restart();
    assertThat(cluster.during(() -> cluster.elapse(3)))
        .isEqualTo("entry StopOrdered c-1-2\nto a: stop c-1-2\n");

    NodeEvent stopped =
        new NodeEvent.Ended(id("c-1-2"), Exit.of(ExitCause.KILLED, 137, "was killed"));
    assertThat(cluster.during(() -> cluster.join(node("a", 8), stopped)))
        .contains("ContainerEnded c-1-2 drained");
    assertThat(cluster.reports().nodes().get(0).state()).isEqualTo(NodeReport.State.DRAINED);
  }

  @Test
  void aDrainWaitsForTheAppWhoseDataTheNodeKeepsAlsoThroughATakeover() {
    leaveDataAndDrain();
    assertThat(nodeA().state()).isEqualTo(NodeReport.State.DRAINING);
    assertThat(nodeA().reason()).endsWith("it still keeps data for app-1 (job, of owner)");

    cluster.restart();
    assertThat(nodeA().state()).isEqualTo(NodeReport.State.DRAINING);
    cluster.join(node("a", 8), new NodeEvent.KeepsData(app));
    assertThat(nodeA().dataOf()).containsExactly(app);

    cluster.kill("job");
    assertThat(nodeA().state()).isEqualTo(NodeReport.State.DRAINED);
  }

  @Test
  void itWaitsForDataOnlyUntilItsDeadlineAndThenSaysWhatIsLeft() {
    leaveDataAndDrain();

    cluster.elapse(4, "a", "b");
    assertThat(nodeA().state()).isEqualTo(NodeReport.State.DRAINING);
    cluster.elapse(1, "a", "b");

    assertThat(nodeA().state()).isEqualTo(NodeReport.State.DRAINED);
    assertThat(nodeA().reason())
        .contains("the deadline has passed, but it still keeps data for app-1");
  }

  @Test
  void aDrainingNodeGetsNoWorkUntilItIsResumed() {
    cluster.drain(ADMIN, "a", 60);

    assertThat(cluster.during(() -> cluster.ask(app, "more", 1, gib(1)))).doesNotContain("Granted");

    assertThat(cluster.during(() -> cluster.drain(ADMIN, "a", null))).contains("start c-1-3");
  }

  private void leaveDataAndDrain() {
    cluster.join(node("b", 8));
    cluster.send("a", new NodeEvent.KeepsData(app));
    cluster.exit(id("c-1-2"), 0);
    cluster.drain(ADMIN, "a", 5);
    cluster.send(
        "a", new NodeEvent.Ended(id("c-1-1"), Exit.of(ExitCause.KILLED, 137, "was killed")));
  }

  private NodeReport nodeA() {
    return cluster.reports().nodes().get(0);
  }
}
