package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.TimeLimitReport;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TimeLimitsTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Launch WORK = Launch.of("true").withTimeout(Duration.ofSeconds(3));

  private final EngineHarness cluster = new EngineHarness();
  private AppId app;
  private ContainerId running;

  @BeforeEach
  void runOneOfTwoTasks() {
    cluster.join(node("a", 1));
    AppSpec spec = AppSpec.ofTasks("job", List.of(TaskSpec.of("t", 2, gib(1), WORK)));
    app = cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
    cluster.call(cluster.master(app), new MasterCall.AddAsk(Ask.of("t", 2, gib(1), WORK)));
    running = cluster.liveTasks(app).get(0).id();
    cluster.start(running);
  }

  @Test
  void anExtensionReachesRunningTasksAndThoseToCome() {
    cluster.elapse(2, "a");

    assertThat(cluster.during(() -> extend(app, MINUTE, "key"))).contains("give c-1-2 1m3s");
    assertThat(cluster.report(app).timeLimits())
        .containsExactly(new TimeLimitReport("t", 63_000, 61_000L));
    assertThat(cluster.during(() -> cluster.exit(running, 0)))
        .containsSubsequence("start c-1-3", "give c-1-3 1m3s");
  }

  @Test
  void extensionsAddUpButARepeatedCallCountsOnceThroughATakeoverAndTheAppsEnd() {
    extend(app, MINUTE, "first");
    extend(app, MINUTE, "second");
    cluster.restart();
    extend(app, MINUTE, "first");
    cluster.kill("job");

    assertThat(extend(app, MINUTE, "second").timeLimits())
        .containsExactly(new TimeLimitReport("t", 123_000, null));
    assertThat(cluster.events("extended")).hasSize(2).containsOnly("job was given 1m more");
  }

  @Test
  void aNodeThatWasCutOffIsToldWhenItJoins() {
    cluster.disconnect("a");
    extend(app, MINUTE, null);
    cluster.restart();

    assertThat(
            cluster.during(
                () -> cluster.join(node("a", 1), new NodeEvent.Started(running, 1, null))))
        .contains("give c-1-2 1m3s");
  }

  @Test
  void onlyATaskThatWasStoppedAtTheOldLimitIsExcused() {
    extend(app, Duration.ofSeconds(2), null);

    cluster.elapse(6, "a"); // Its downloads take longer than the whole limit.

    assertThat(timeOutAfter(3).isClustersDoing()).isTrue();
    assertThat(timeOutAfter(5).isClustersDoing()).isFalse();
  }

  @Test
  void aNodeThatWouldIgnoreTheExtensionGetsNoMoreOfTheAppsTasks() {
    extend(app, MINUTE, null);

    cluster.join(
        new NodeProfile(
            "old",
            "store",
            node("old", 8).capacity(),
            "rack",
            List.of(),
            "",
            "",
            1,
            "",
            Map.of(),
            DaemonVersion.heldAt(1),
            null));
    cluster.elapse(2, "a", "old");
    assertThat(cluster.liveTasks(app)).map(Container::node).containsExactly("a");

    cluster.join(node("new", 8));
    assertThat(cluster.liveTasks(app)).map(Container::node).containsExactly("a", "new");
  }

  @Test
  void itNeedsALimitALiveAppAndALength() {
    AppId unlimited = cluster.submit("other");

    assertThatThrownBy(() -> extend(unlimited, MINUTE, null))
        .hasMessageContaining("has no time limit");
    assertThatThrownBy(() -> extend(app, Duration.ZERO, null))
        .hasMessageContaining("longer than 0s");
    extend(app, Duration.ofDays(3650), null);
    assertThatThrownBy(() -> extend(app, MINUTE, null)).hasMessageContaining("at most 3650d");
    cluster.kill("other");
    assertThatThrownBy(() -> extend(unlimited, MINUTE, null)).hasMessageContaining("has ended");
  }

  private Exit timeOutAfter(int seconds) {
    ContainerId task = cluster.liveTasks(app).get(0).id();
    cluster.elapse(seconds, "a");
    Usage usage = Usage.NONE.withRunMillis(seconds * 1000L);
    cluster.send(
        "a", new NodeEvent.Ended(task, new Exit(ExitCause.TIMED_OUT, 124, "timed out", usage)));
    return cluster.state().app(app).containers().get(task).exit();
  }

  private AppReport extend(AppId id, Duration by, String key) {
    long now = cluster.nowMillis();
    return cluster.step(
        engine ->
            engine.withTimeLimits(
                limits -> limits.extend(OWNER, cluster.state().app(id), by, key, now), now));
  }
}
