package io.weft.engine;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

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
import io.weft.api.TaskSpec;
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

  private List<ContainerId> ask(String key, int count) {
    cluster.call(cluster.master(app), new MasterCall.AddAsk(Ask.of(key, count, gib(1), LAUNCH)));
    return cluster.liveTasks(app).stream()
        .filter(each -> key.equals(each.ask()))
        .map(Container::id)
        .toList();
  }
}
