package io.weft.engine.nodes;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Task;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes that are in touch but have problems. Work goes to the first healthy node. */
class NodeHealthTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;
  private int asks;

  @BeforeEach
  void submit() {
    cluster.join(node("a", 1000));
    app = cluster.submit("job");
    cluster.join(node("b", 100));
    cluster.join(node("c", 10));
  }

  @Test
  void anUnhealthyNodeKeepsItsWorkAndReturnsByItself() {
    Container first = grant("t");
    cluster.send("a", new NodeEvent.Checked("its disk is full", false, false));
    cluster.elapse(1, "a", "b", "c");

    assertThat(report("a").state() + ": " + report("a").reason())
        .isEqualTo("UNHEALTHY: its disk is full");
    assertThat(grant("t").node()).isEqualTo("b");
    assertThat(cluster.state().findLive(first.id()).orElseThrow().stopCause()).isNull();

    cluster.send("a", new NodeEvent.Checked(null, false, false));
    assertThat(grant("t").node()).isEqualTo("a");
  }

  @Test
  void anUnhealthyNodeThatEvictsLosesItsWorkAsDrainedAlsoAfterATakeover() {
    Container task = grant("t");
    cluster.restart();
    cluster.join(
        node("a", 1000),
        new NodeEvent.Checked("its script fails", true, false),
        new NodeEvent.Started(task.id(), 1, null));

    assertThat(cluster.during(() -> cluster.elapse(1, "a"))).contains("to a: stop " + task.id());
    assertThat(
            cluster.during(
                () ->
                    cluster.send(
                        "a", new NodeEvent.Ended(task.id(), Exit.of(ExitCause.KILLED, 137, "")))))
        .contains(task.id() + " drained");
  }

  @Test
  void aStuckContainerKeepsItsRoomAndSaysWhy() {
    Container task = grant("t");
    cluster.kill("job");
    cluster.send("a", new NodeEvent.Stuck(task.id(), "it hangs"));

    assertThat(cluster.reports().report(task).stuck()).isEqualTo("it hangs");
    assertThat(report("a").reason()).isEqualTo(task.id() + " is stuck: it hangs");
    assertThat(report("a").allocated()).isEqualTo(gib(1));

    cluster.exit(task.id(), 137);
    assertThat(report("a").reason()).isEmpty();
  }

  @Test
  void aNodeThatBlamesItselfIsSetAsideForLongerEachTime() {
    assertThat(Stream.generate(() -> fail(grant("t"), true)).limit(3)).containsOnly(true);
    assertThat(report("a").state()).isEqualTo(NodeReport.State.SET_ASIDE);
    assertThat(report("a").reason()).contains("no work for 1m", "could not start");
    assertThat(grant("t").node()).isEqualTo("b");

    cluster.elapse(60, "a", "b", "c");
    fail(grant("t"), true);
    assertThat(report("a").reason()).contains("no work for 2m");
  }

  @Test
  void aFailureThatLooksLikeTheWorksCountsAgainstTheNodeOnceTheWorkHasStartedElsewhere() {
    assertThat(fail(grant("t"), false)).isFalse();
    cluster.send("a", new NodeEvent.Checked("a pause", false, false));
    cluster.start(grant("t").id());
    cluster.send("a", new NodeEvent.Checked(null, false, false));

    assertThat(Stream.generate(() -> fail(grant("t"), false)).limit(3)).containsOnly(true);
    assertThat(report("a").state()).isEqualTo(NodeReport.State.SET_ASIDE);
  }

  @Test
  void aLaunchThatWorksClearsTheCount() {
    for (int round = 0; round < 3; round++) {
      fail(grant("t"), true);
      fail(grant("t"), true);
      cluster.start(grant("u").id());
    }
    assertThat(report("a").state()).isEqualTo(NodeReport.State.HEALTHY);
  }

  @ParameterizedTest(name = "the nodes blame themselves: {0}")
  @ValueSource(booleans = {true, false})
  void workThatFailsEverywhereLeavesNoNodeAside(boolean nodesFault) {
    List<Boolean> excused = Stream.generate(() -> fail(grant("t"), nodesFault)).limit(20).toList();

    assertThat(excused.subList(6, 20)).containsOnly(false);
    assertThat(cluster.reports().nodes())
        .extracting(NodeReport::state)
        .containsOnly(NodeReport.State.HEALTHY);
  }

  @Test
  void aNodeWhoseServicesKeepAnAppHearsWhenThatIsOver() {
    cluster.send("b", new NodeEvent.Serves(app), new NodeEvent.Serves(new AppId(99)));
    assertThat(cluster.during(() -> cluster.tick(1))).isEqualTo("to b: app-99 is over\n");

    ContainerId master = cluster.master(app);
    cluster.kill("job");
    cluster.exit(master, 0);
    assertThat(cluster.during(() -> cluster.tick(1))).isEqualTo("to b: app-1 is over\n");
  }

  @Test
  void anExitsMessageHidesTheSecretsOfItsLaunch() {
    cluster.call(
        cluster.master(app),
        new MasterCall.AddAsk(
            Ask.of("t", 1, gib(1), Launch.of("true").withSecrets(Map.of("PIN", "271828")))));
    ContainerId task = cluster.liveTasks(app).get(0).id();
    cluster.send(
        cluster.nodeOf(task),
        new NodeEvent.Ended(task, Exit.of(ExitCause.EXITED, 1, "threw: 271828 is wrong")));

    assertThat(cluster.state().app(app).containers().get(task).exit().message())
        .isEqualTo("threw: <hidden> is wrong");
  }

  private Container grant(String group) {
    cluster.call(
        cluster.master(app),
        new MasterCall.AddAsk(
            new Ask(
                "ask" + asks++,
                1,
                gib(1),
                0,
                Launch.of("true"),
                new Task(group, 0, 1, 1),
                Placement.ANYWHERE.preferring(preferred()))));
    List<Container> live = cluster.liveTasks(app);
    return live.get(live.size() - 1);
  }

  private String preferred() {
    return cluster.reports().nodes().stream()
        .filter(node -> node.state() == NodeReport.State.HEALTHY)
        .findFirst()
        .orElseThrow()
        .id();
  }

  /** Returns whether the failure was excused. */
  private boolean fail(Container container, boolean nodesFault) {
    cluster.send(
        container.node(),
        new NodeEvent.Ended(
            container.id(),
            new Exit(
                ExitCause.LAUNCH_FAILED, 126, "could not start", Usage.NONE, null, nodesFault)));
    return cluster.state().app(app).containers().get(container.id()).exit().excused();
  }

  private NodeReport report(String node) {
    return cluster.reports().report(cluster.state().node(node));
  }
}
