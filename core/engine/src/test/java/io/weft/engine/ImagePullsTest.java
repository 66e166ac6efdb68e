package io.weft.engine;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A job whose two tasks wait for their image on one node. */
class ImagePullsTest {
  private static final Launch LAUNCH =
      Launch.ofImage(Image.of("example.com/fit:1")).withTimeout(Duration.ofSeconds(10));
  private static final Exit REFUSED =
      Exit.of(ExitCause.LAUNCH_FAILED, Exit.CODE_IMAGE_REFUSED, "could not start");
  private static final Exit OTHER_PLATFORM =
      new Exit(
          ExitCause.LAUNCH_FAILED,
          Exit.CODE_IMAGE_REFUSED,
          "could not start",
          Usage.NONE,
          null,
          true);

  private final EngineHarness cluster = new EngineHarness();
  private AppId app;
  private List<ContainerId> tasks;

  @BeforeEach
  void grantTasks() {
    cluster.join(node("a", 2));
    AppSpec spec = AppSpec.ofTasks("job", List.of(TaskSpec.of("task", 2, gib(1), LAUNCH)));
    app = cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
    tasks = ask("task", 2);
  }

  @Test
  void aPullIsShownUntilItsContainersStartOrEndAndIsNotJournaled() {
    long journaled = cluster.journalBytes();
    tasks.forEach(
        task ->
            cluster.send("a", new NodeEvent.Pulling(task, 12 * Sizes.MIB, 48 * Sizes.MIB, null)));

    assertThat(cluster.journalBytes()).isEqualTo(journaled);
    assertThat(cluster.report(app).message())
        .isEqualTo("pulling example.com/fit:1: 12 MiB of 48 MiB");
    assertThat(cluster.why(app))
        .containsExactly(
            new Reason(
                "pulling",
                "task[0] and 1 more wait to start, because a is pulling example.com/fit:1: 12 MiB of 48 MiB"));

    cluster.start(tasks.get(0));
    cluster.send(
        "a",
        new NodeEvent.Pulling(tasks.get(0), 0, 0, "late"),
        new NodeEvent.Ended(tasks.get(1), REFUSED));

    assertThat(cluster.report(app).message()).isEmpty();
    assertThat(cluster.why(app)).isEmpty();
  }

  @Test
  void aPullThatANodeReportsAtItsJoinIsShownWithAShortNote() {
    cluster.restart();
    cluster.join(node("a", 2), new NodeEvent.Pulling(tasks.get(0), 0, 0, "n".repeat(10_000)));

    assertThat(cluster.report(app).message())
        .startsWith("pulling example.com/fit:1: nnn")
        .hasSizeLessThan(250);
  }

  @Test
  void aPullTakesNothingFromTheTimeThatIsShownAsLeft() {
    tasks.forEach(task -> cluster.send("a", new NodeEvent.Pulling(task, 0, 0, null)));
    cluster.elapse(20, "a");
    assertThat(cluster.report(app).timeLimits().get(0).leftMillis()).isEqualTo(10_000);

    tasks.forEach(cluster::start);
    cluster.elapse(3, "a");
    assertThat(cluster.report(app).timeLimits().get(0).leftMillis()).isEqualTo(7000);
  }

  @Test
  void aRefusedImageIsNoNodesFaultEvenIfAnotherNodeHasItCached() {
    tasks.forEach(cluster::start);
    cluster.join(node("b", 8));

    ask("more", 3).forEach(task -> cluster.send("b", new NodeEvent.Ended(task, REFUSED)));

    assertThat(cluster.reports().nodes())
        .extracting(NodeReport::state)
        .containsOnly(NodeReport.State.HEALTHY);
    assertThat(cluster.state().app(app).containers().all())
        .filteredOn(Container::hasCrashed)
        .hasSize(3);
  }

  @Test
  void aRegistrysOutageUsesRetriesAndSetsNoNodeAside() {
    tasks.forEach(cluster::start);
    cluster.join(node("b", 8));
    Exit outage = Exit.of(ExitCause.LAUNCH_FAILED, Exit.CODE_CANNOT_RUN, "could not start");

    ask("more", 3).forEach(task -> cluster.send("b", new NodeEvent.Ended(task, outage)));

    assertThat(cluster.events("set-aside")).isEmpty();
    assertThat(cluster.state().app(app).containers().all())
        .filteredOn(Container::hasCrashed)
        .hasSize(3);
  }

  @Test
  void anImageForAnotherPlatformKeepsOnlyItsOwnContainersOffTheNodeAndOnlyForAWhile() {
    cluster.join(node("b", 4));
    ask("more", 6).forEach(task -> cluster.send("b", new NodeEvent.Ended(task, OTHER_PLATFORM)));

    assertThat(cluster.events("set-aside")).isEmpty();
    assertThat(cluster.state().app(app).containers().all()).noneMatch(Container::hasCrashed);
    assertThat(cluster.liveTasks(app)).extracting(Container::node).containsOnly("a");
    assertThat(cluster.why(app)).isNotEmpty();

    cluster.ask(app, "plain", 1, gib(1));
    assertThat(cluster.liveTasks(app)).extracting(Container::node).containsExactly("a", "a", "b");
    cluster.elapse(601, "a", "b");
    assertThat(cluster.liveTasks(app)).hasSize(5);
  }

  @Test
  void anImageForNoNodesPlatformFailsOnTheLastNode() {
    cluster.join(node("b", 1));
    cluster.send("a", new NodeEvent.Ended(tasks.get(0), OTHER_PLATFORM));
    ContainerId last = ask("again", 1).get(0);
    cluster.send("b", new NodeEvent.Ended(last, OTHER_PLATFORM));

    assertThat(cluster.state().app(app).containers().all())
        .filteredOn(Container::hasCrashed)
        .extracting(Container::id, each -> each.exit().code())
        .containsExactly(tuple(last, Exit.CODE_CANNOT_RUN));
    assertThat(ask("retry", 1)).hasSize(1);
  }

  @Test
  void aPullHidesNoOtherWait() {
    cluster.send("a", new NodeEvent.Pulling(tasks.get(0), 0, 0, null));
    ask("more", 1);

    assertThat(cluster.report(app).message())
        .isEqualTo("pulling example.com/fit:1; waiting for resources");
    assertThat(cluster.report(app).waitsForImage()).isTrue();
  }

  @Test
  void onlyAMasterThatSpeculatesHearsOfAStart() {
    cluster.takeEffects();
    cluster.start(tasks.get(0));
    assertThat(cluster.takeEffects()).isEmpty();
    cluster.kill("job");
    cluster.join(node("b", 8));
    TaskSpec task =
        TaskSpec.of("task", 2, gib(1), LAUNCH).withRules(new TaskRules(4, 4, List.of(), true));
    app =
        cluster.submit(
            new SubmitRequest(
                OWNER, AppSpec.ofTasks("sweep", List.of(task)), MasterSpec.BATCH, null));
    ContainerId granted = ask("task", 1).get(0);
    cluster.takeEffects();
    cluster.start(granted);

    assertThat(cluster.takeEffects())
        .singleElement()
        .asString()
        .contains("Changed", granted.toString());
  }

  private List<ContainerId> ask(String key, int count) {
    // One name makes all tasks the same work, whose start on one node could blame another.
    Ask ask = Ask.of(key, count, gib(1), LAUNCH).withFirstTask(new Task("task", 0, count, 1));
    cluster.call(cluster.master(app), new MasterCall.AddAsk(ask));
    return cluster.liveTasks(app).stream()
        .filter(each -> key.equals(each.ask()))
        .map(Container::id)
        .toList();
  }
}
