package io.weft.engine.scheduling;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.Rank;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.master.MasterCall;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which container is granted next and where, without queues, preferences or preemption. */
class PlacementTest {
  private final EngineHarness cluster = new EngineHarness();

  @Test
  void aMasterOfHalfTheClusterStillStarts() {
    cluster.join(node("a", 4));
    AppId app = submitWithMaster(gib(2));
    runToTheEnd(app);
    assertThat(cluster.report(app).state()).isEqualTo(AppState.SUCCEEDED);
  }

  @Test
  void twentyMastersNeverFillTheClusterAndAllTheirAppsFinish() {
    cluster.join(node("a", 4));
    List<AppId> apps =
        IntStream.range(0, 20)
            .mapToObj(n -> submitWithMaster(Resources.of(512 * Sizes.MIB, 1)))
            .toList();
    for (AppId app : apps) {
      assertThat(cluster.reports().queues().get(0).allocated().memoryBytes())
          .isBetween(1L, Sizes.GIB);
      runToTheEnd(app);
    }
    assertThat(cluster.reports().apps())
        .hasSize(20)
        .allMatch(app -> app.state() == AppState.SUCCEEDED);
  }

  @Test
  void whatNoNodeCanFitIsRefusedAtOnceNamingTheLargest() {
    cluster.join(node("a", 1));
    cluster.join(node("b", 4));
    String refusal =
        "needs 64 GiB, 1 cpu, which no node can fit: the largest, b, has 4 GiB, 64 cpus";
    assertThatThrownBy(() -> submitWithMaster(gib(64))).hasMessage("the master " + refusal);
    AppId app = cluster.submit("job");
    assertThat(cluster.during(() -> cluster.ask(app, "t", 1, gib(64))))
        .isEqualTo("to c-1-1: INVALID task 't' " + refusal + "\n");
  }

  @Test
  void namedResourcesAndFractionsOfACpuAreCounted() {
    cluster.join(node("plain", Resources.of(64 * Sizes.GIB, 1)));
    cluster.join(node("gpus", Resources.of(64 * Sizes.GIB, 0.5).with("gpu", 2)));
    AppId app = cluster.submit("job");
    cluster.ask(app, "train", 9, Resources.of(Sizes.GIB, 0.25).with("gpu", 1));
    cluster.ask(app, "light", 9, Resources.of(Sizes.GIB, 0.3));
    assertThat(cluster.liveTasks(app))
        .extracting(Container::node)
        .containsExactly("gpus", "gpus", "plain", "plain", "plain");
  }

  @Test
  void tasksSpreadOverTheEmptiestNodes() {
    Stream.of("a", "b", "c").forEach(id -> cluster.join(node(id, 8)));
    AppId app = cluster.submit("job");
    cluster.ask(app, "t", 6, gib(1));
    assertThat(cluster.liveTasks(app))
        .extracting(Container::node)
        .containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
  }

  @Test
  void freedRoomGoesByRankAndThenToTheOlderApp() {
    cluster.join(node("a", 1));
    List<AppId> apps =
        Stream.of(0, 0, 0, 5)
            .map(
                priority ->
                    cluster.submit(
                        new SubmitRequest(OWNER, spec("job", priority), MasterSpec.BATCH, null)))
            .toList();
    IntStream.of(0, 2, 1, 3).forEach(n -> cluster.ask(apps.get(n), "t", 1, gib(1)));
    List<Long> served = new ArrayList<>();
    for (int turn = 0; turn < 4; turn++) {
      Container running =
          apps.stream().flatMap(app -> cluster.liveTasks(app).stream()).findFirst().orElseThrow();
      served.add(running.app().number());
      cluster.exit(running.id(), 0);
    }
    assertThat(served).containsExactly(1L, 4L, 2L, 3L);
  }

  @Test
  void aPluginThatThrowsFailsOneAppAndNotTheEngine() {
    EngineHarness buggy =
        new EngineHarness(
            EngineHarness.rankedBy(app -> Rank.of(1 / (app.id().number() - 1))),
            EngineLimits.DEFAULT);
    buggy.join(node("a", 1));
    AppSpec shortQueue = AppSpec.ofTasks("job", spec("job", 0).tasks()).withQueue("q");
    assertThatThrownBy(
            () -> buggy.submit(new SubmitRequest(OWNER, shortQueue, MasterSpec.BATCH, null)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("the scheduler plugin failed to place");
    assertThat(buggy.report(buggy.submit("first")).message())
        .contains("the scheduler plugin failed to rank it", "/ by zero");
    assertThat(buggy.during(() -> buggy.submit("second")))
        .contains("start c-1-1 as master of app-2");
  }

  private AppId submitWithMaster(Resources size) {
    return cluster.submit(
        new SubmitRequest(OWNER, spec("job", 0), new MasterSpec("custom", size), null));
  }

  private void runToTheEnd(AppId app) {
    ContainerId master = cluster.master(app);
    cluster.ask(app, "worker", 1, gib(1));
    cluster.exit(cluster.liveTasks(app).get(0).id(), 0);
    cluster.call(master, new MasterCall.Finish(Outcome.succeeded()));
    cluster.exit(master, 0);
  }
}
