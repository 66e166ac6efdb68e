package io.weft.engine.masters;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Codec;
import io.weft.protocol.master.MasterCall;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An app stores each launch once, however many asks and containers have it. */
class LaunchesTest {
  private static final int LAUNCH_BYTES = 100_000;
  private static final Launch LARGE = large(0);

  private final EngineHarness cluster = new EngineHarness();

  @BeforeEach
  void joinANode() {
    cluster.join(node("a", 8));
  }

  @Test
  void aJobsAsksUseTheLaunchOfItsSpec() {
    AppSpec spec = AppSpec.ofTasks("job", List.of(TaskSpec.of("t", 20, gib(1), LARGE)));
    AppId app = cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
    for (int index = 0; index < 20; index++) {
      Ask ask = Ask.of("t/" + index, 1, gib(1)).withFirstTask(new Task("t", index, 20, 1));
      // The master of release 0.1.0 sends the whole launch.
      call(
          app,
          index % 2 == 0
              ? new MasterCall.AddGroupAsk(ask)
              : new MasterCall.AddAsk(ask.withLaunch(LARGE)));
      finishTask(app, LARGE);
    }
    assertStoredOnce();
  }

  @Test
  void aMastersOwnLaunchIsStoredOnceForItsAsksAndItsContainers() {
    AppId app = cluster.submit("job");
    for (int index = 0; index < 10; index++) {
      call(app, new MasterCall.AddAsk(Ask.of("early" + index, 1, gib(1), LARGE)));
      finishTask(app, LARGE);
      call(app, new MasterCall.AddAsk(Ask.of("late" + index, 1, gib(1))));
      call(app, new MasterCall.Bind(cluster.liveTasks(app).get(0).id(), LARGE));
      finishTask(app, LARGE);
    }
    assertStoredOnce();
  }

  @Test
  void launchesGoAfterTheirContainersAndTheirAsksAreStillKnown() {
    AppId app = cluster.submit("job");
    call(app, new MasterCall.AddAsk(Ask.of("waits", 1, gib(8), large(100))));
    Container running = cluster.liveTasks(app).get(0);
    for (int index = 0; index < 20; index++) {
      call(app, new MasterCall.AddAsk(Ask.of("k" + index, 1, gib(1), large(index))));
      call(app, new MasterCall.CancelAsk("k" + index));
    }
    assertThat(cluster.state().accounts().of("owner").bytes()).isLessThan(7L * LAUNCH_BYTES);

    cluster.restart();
    cluster.join(node("a", 8));
    assertThat(cluster.state().launchOf(running)).contains(large(100));
    assertThat(call(app, new MasterCall.AddAsk(Ask.of("k0", 1, gib(1), large(0)))))
        .matches("to \\S+: ok\n");
    assertThat(call(app, new MasterCall.AddAsk(Ask.of("k0", 1, gib(1), large(1)))))
        .contains("already names another ask");
  }

  @Test
  void theLaunchesThatVersion1RepeatedBecomeOne() {
    AppId app = cluster.submit("job");
    ClusterState state = ClusterState.restore(cluster.state().snapshot());
    IntStream.range(0, 20)
        .mapToObj(n -> new Entry.AskAdded(app, Ask.of("k" + n, 1, gib(1), large(0)), gib(1), null))
        .forEach(state::apply);

    assertThat(Codec.encode(state.snapshot()).length).isBetween(LAUNCH_BYTES, 2 * LAUNCH_BYTES);
    assertThat(state.app(app).launches().referenceTo(LARGE).unstored())
        .as("another copy may have given it another number, so an entry stores it anew")
        .isEqualTo(LARGE);
  }

  private static Launch large(int variant) {
    return Launch.of("work", "" + variant).withEnv("BIG", "x".repeat(LAUNCH_BYTES));
  }

  private String call(AppId app, MasterCall call) {
    return cluster.during(() -> cluster.call(cluster.master(app), call));
  }

  private void finishTask(AppId app, Launch expected) {
    Container task = cluster.liveTasks(app).get(0);
    assertThat(cluster.state().launchOf(task)).contains(expected);
    cluster.exit(task.id(), 0);
  }

  private void assertStoredOnce() {
    assertThat(cluster.journalBytes()).isLessThan(2L * LAUNCH_BYTES);
    assertThat(Codec.encode(cluster.state().snapshot()).length).isLessThan(2 * LAUNCH_BYTES);
    assertThat(cluster.state().accounts().of("owner").bytes())
        .isBetween((long) LAUNCH_BYTES, 2L * LAUNCH_BYTES);
  }
}
