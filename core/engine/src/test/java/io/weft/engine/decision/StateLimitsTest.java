package io.weft.engine.decision;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.limits;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.CustomMaster;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.engine.Engine;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.App;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Blob;
import io.weft.protocol.Caller;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each user may hold 256 KiB of the state, and all together 512 KiB. */
class StateLimitsTest {
  private static final long USER_BYTES = 256 * Sizes.KIB;
  private static final String NAMES_THE_LIMIT = "256 KiB for each user ('users.maxState')";

  private final EngineHarness cluster =
      new EngineHarness(EngineHarness.BY_PRIORITY, limits(StateLimits.of(2 * USER_BYTES)));

  @BeforeEach
  void joinANode() {
    cluster.join(node("a", 8));
  }

  @Test
  void aJobThatCannotFitIsRefusedAtItsSubmit() {
    assertThatThrownBy(() -> submit("owner", job(1000, Launch.of("true"))))
        .hasMessageContaining(NAMES_THE_LIMIT)
        .hasFieldOrPropertyWithValue("kind", Refusal.Kind.TOO_LARGE);

    AppId first = submit("owner", job(400, Launch.of("true")));
    assertThatThrownBy(() -> submit("owner", job(400, Launch.of("true"))))
        .hasMessageContaining(NAMES_THE_LIMIT)
        .hasFieldOrPropertyWithValue("kind", Refusal.Kind.THROTTLED);
    submit("other", job(200, Launch.of("true")));
    end(first);
    submit("owner", job(400, Launch.of("true")));
  }

  @Test
  void withAHeapOf512MibTheLargestJobsFit() {
    EngineHarness real =
        new EngineHarness(EngineHarness.BY_PRIORITY, limits(StateLimits.forHeap(500 * Sizes.MIB)));
    TaskSpec capped =
        TaskSpec.of("t", 50_000, gib(1), withVariable(100_000))
            .withRules(new TaskRules(4, 0, List.of(), false));

    real.submit(request("one", job(Ask.MAX_COUNT, Launch.of("true"))));
    real.kill("one", "app-1");
    real.submit(request("two", AppSpec.ofTasks("capped", List.of(capped))));
    assertThat(real.state().apps()).hasSize(2);
  }

  @Test
  void aUsersEndedAppsGiveWayAndAnothersStay() {
    AppId others = submit("other", job(1, Launch.of("true")));
    end(others);
    for (int round = 0; round < 10; round++) {
      end(submit("owner", job(1, withVariable(100_000))));
      cluster.elapse(1, "a");
    }
    assertThat(cluster.state().apps())
        .extracting(App::id)
        .containsExactly(others, new AppId(10), new AppId(11));
  }

  @Test
  void largeUsersTogetherLeaveRoomForASmallOne() {
    for (String user : List.of("one", "two", "three", "four")) {
      assertThatThrownBy(
              () -> IntStream.range(0, 20).forEach(n -> submit(user, job(1, withVariable(20_000)))))
          .hasMessageContaining(
              user.equals("one") ? "'users.maxState'" : "of the cluster's 512 KiB ('maxState')");
    }
    assertThat(cluster.report(submit("owner", job(1, Launch.of("true")))).state())
        .isEqualTo(AppState.PENDING);
  }

  @Test
  void aUsersMasterIsRefusedAsksLaunchesAndCheckpoints() {
    AppId app = submitMaster();
    assertThat(call(app, new MasterCall.AddAsk(Ask.of("many", 1000, gib(1)))))
        .contains(NAMES_THE_LIMIT);
    assertThat(call(app, new MasterCall.SaveCheckpoint(new Blob(new byte[300_000]), 0)))
        .contains(NAMES_THE_LIMIT);

    call(app, new MasterCall.AddAsk(Ask.of("late", 3, gib(1))));
    List<ContainerId> granted = cluster.liveTasks(app).stream().map(each -> each.id()).toList();
    call(app, new MasterCall.Bind(granted.get(0), withVariable(100_000)));
    call(app, new MasterCall.Bind(granted.get(1), withVariable(100_001)));
    MasterCall third = new MasterCall.Bind(granted.get(2), withVariable(100_002));
    assertThat(call(app, third)).contains(NAMES_THE_LIMIT);
    cluster.exit(granted.get(0), 0);
    assertThat(call(app, third)).contains("start " + granted.get(2));
  }

  @Test
  void anUpdateIsRefusedAndTheServiceRunsOn() {
    AppId app = cluster.deploy(OWNER, EngineHarness.services("api", "v1", 1, null), null).id();

    assertThatThrownBy(
            () -> cluster.step(engine -> engine.scale(OWNER, cluster.idOf("api"), null, 1000, 0)))
        .hasMessageContaining(NAMES_THE_LIMIT);
    assertThat(cluster.state().app(app).spec().services().get(0).instances()).isEqualTo(1);
  }

  @Test
  void sharedDataAndWaitsForLocksCountUntilTheAppHasEnded() {
    AppId app = cluster.deploy(OWNER, EngineHarness.services("api", "v1", 1, null), null).id();
    ContainerId instance = cluster.addInstance(app, 0);
    String name = "n".repeat(60_000);

    assertThat(
            IntStream.range(0, 6)
                .mapToObj(n -> refusalOf(instance, n, new DataCall.Add(name + n, 1))))
        .startsWith("", "", "")
        .last()
        .asString()
        .contains(NAMES_THE_LIMIT);
    end(app);
    assertThat(cluster.state().accounts().of("owner").bytes()).isLessThan(10_000);

    app = cluster.deploy(OWNER, EngineHarness.services("api", "v1", 1, null), null).id();
    ContainerId waiter = cluster.addInstance(app, 0);
    assertThat(IntStream.range(0, 6).mapToObj(n -> refusalOf(waiter, n, new DataCall.Lock(name))))
        .last()
        .asString()
        .contains(NAMES_THE_LIMIT);
    end(app);
    assertThat(cluster.state().accounts().of("owner").bytes()).isLessThan(20_000);
  }

  @Test
  void anAppWhoseRoutesOutgrowTheLimitFailsAlone() {
    AppId modest = submit("owner", job(1, Launch.of("true")));
    AppId app = cluster.deploy(OWNER, EngineHarness.services("api", "v1", 1, null), null).id();
    ContainerId instance = cluster.addInstance(app, 0);
    Map<String, Integer> consumers =
        IntStream.range(0, 2000)
            .boxed()
            .collect(Collectors.toMap(n -> "a".repeat(200) + n, n -> 1));

    cluster.send(
        "a",
        new NodeEvent.Announced(
            instance, new Routes(instance, "h:1", Routes.Phase.SERVING, true, consumers), null));
    cluster.elapse(2, "a");

    assertThat(cluster.report(app).message()).contains(NAMES_THE_LIMIT);
    assertThat(cluster.report(modest).state()).isEqualTo(AppState.PENDING);
  }

  @Test
  void aJobWhoseExitsOutgrowTheLimitFailsAndIsThenForgotten() {
    AppId app = submit("owner", job(100, Launch.of("true")));
    cluster.ask(app, "t", 100, gib(1));
    Exit wordy = Exit.of(ExitCause.EXITED, 1, "€".repeat(2000));
    while (cluster.state().app(app).containers().liveCount() > 1) {
      cluster.send("a", new NodeEvent.Ended(cluster.liveTasks(app).get(0).id(), wordy));
    }
    cluster.elapse(1, "a");
    assertThat(cluster.report(app).message()).contains(NAMES_THE_LIMIT);

    end(app);
    cluster.elapse(59, "a");
    assertThat(cluster.state().apps()).hasSize(1);
    cluster.elapse(1, "a");
    assertThat(cluster.state().apps()).isEmpty();
  }

  @Test
  void aLiveRerunKeepsTheJobThatItInheritsFromOnItsUsersAccount() {
    AppId first = submit("owner", job(1, withVariable(60_000)));
    end(first);
    cluster.step(engine -> engine.rerun(OWNER, cluster.idOf("app-1"), true, null, 0));

    assertThatThrownBy(() -> submit("owner", job(1, withVariable(80_000))))
        .hasMessageContaining(NAMES_THE_LIMIT);
    end(new AppId(2));
    submit("owner", job(1, withVariable(80_000)));
  }

  @Test
  void aUserWaitsForABoundedNumberOfSizes() {
    Engine engine =
        new Engine(
            cluster.state(),
            2,
            new SchedulerPlugins(EngineHarness.BY_PRIORITY),
            EngineLimits.DEFAULT);
    AppSpec spec = AppSpec.ofMaster("own", new CustomMaster(Launch.of("true"), gib(1), true));
    String refusal = "";
    int sizes = 0;
    AppId newest = null;
    for (; refusal.isEmpty() && sizes < 3000; sizes++) {
      if (sizes % 500 == 0) {
        engine.place(1, 0);
        newest = engine.submit(request("owner", spec), 0).reply().id();
      }
      Ask ask = Ask.of("k" + sizes, 1, Resources.of(Sizes.GIB + sizes * Sizes.MIB, 1));
      var answer = engine.callAsMaster(newest, 0, 1, new MasterCall.AddAsk(ask), 0).reply();
      refusal = answer.problem() == null ? "" : answer.problem().toRefusal().getMessage();
    }
    assertThat(refusal).contains("at most 2000 different sizes");
    assertThat(sizes).isEqualTo(2001);
  }

  private static Launch withVariable(int bytes) {
    return Launch.of("true").withEnv("BIG", "x".repeat(bytes));
  }

  private static AppSpec job(int tasks, Launch launch) {
    return AppSpec.ofTasks("job", List.of(TaskSpec.of("t", tasks, gib(1), launch)));
  }

  private static SubmitRequest request(String user, AppSpec spec) {
    return new SubmitRequest(
        new Caller(user, List.of(), Caller.Role.USER), spec, MasterSpec.of(spec), null);
  }

  private AppId submit(String user, AppSpec spec) {
    return cluster.submit(request(user, spec));
  }

  private AppId submitMaster() {
    Launch launch =
        Launch.ofVerticle("a.Master", List.of(new FileRef("m.jar", "1".repeat(64), false)), "{}");
    return submit("owner", AppSpec.ofMaster("own", new CustomMaster(launch, gib(1), false)));
  }

  private void end(AppId app) {
    cluster.kill(cluster.state().app(app).user(), app.toString());
    cluster.state().app(app).containers().live().forEach(each -> cluster.exit(each.id(), 137));
  }

  private String call(AppId app, MasterCall call) {
    return cluster.during(() -> cluster.call(cluster.master(app), call));
  }

  private String refusalOf(ContainerId caller, long number, DataCall call) {
    cluster.takeEffects();
    cluster.send("a", new NodeEvent.DataCalled(caller, new DataRequest(number, number, call)));
    return cluster.takeEffects().stream()
        .map(
            effect ->
                ((NodeOrder.DataAnswered) ((Effect.SendOrder) effect).order()).answer().refusal())
        .filter(refusal -> refusal != null)
        .collect(Collectors.joining());
  }
}
