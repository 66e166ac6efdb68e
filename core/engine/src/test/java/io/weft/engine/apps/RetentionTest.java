package io.weft.engine.apps;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Sizes;
import io.weft.engine.Engine;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.AppLogs;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.UsageReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * For every kind of history, the user who holds the most loses theirs first. Bob's is the oldest,
 * and stays.
 */
class RetentionTest {
  private final ClusterState state = new ClusterState();
  private final Engine engine =
      new Engine(state, 1, new SchedulerPlugins(EngineHarness.BY_PRIORITY), EngineLimits.DEFAULT);
  private long nowMillis;

  @Test
  void endedAppsGoFromWhoeverHasTheMost() {
    AppId bobs = runToItsEnd("bob", "");
    for (int round = 0; round < 1100; round++) {
      runToItsEnd("alice", "");
    }
    engine.tick(1, nowMillis);

    assertThat(state.apps()).hasSize(1000).extracting(App::id).startsWith(bobs, new AppId(103));
  }

  @Test
  void killedAppsThatAreStillStoppingPushOutNobodys() {
    AppId bobs = runToItsEnd("bob", "");
    engine.join(EngineHarness.node("a", 8), List.of(), nowMillis);
    for (int round = 0; round < 1100; round++) {
      SubmitRequest request =
          new SubmitRequest(caller("alice"), EngineHarness.spec("job", 0), MasterSpec.BATCH, null);
      AppId app = engine.submit(request, ++nowMillis).reply().id();
      engine.place(1, nowMillis);
      engine.kill(caller("alice"), app, nowMillis);
    }
    engine.tick(1, nowMillis);

    assertThat(state.appIndex().unsettled()).hasSize(1100);
    assertThat(state.findApp(bobs)).isPresent();
  }

  @Test
  void eventsGoFromWhoeverHasTheMostBytes() {
    engine.withManagers(managers -> managers.recordActivation("rm1", 1, nowMillis));
    runToItsEnd("bob", "");
    for (int round = 0; round < 2500; round++) {
      runToItsEnd("alice", "x".repeat(2000));
    }

    List<EventReport> events =
        ClusterState.restore(state.snapshot()).events().newestFirst().toList();
    assertThat(events)
        .extracting(EventReport::number)
        .startsWith(5003L, 5002L)
        .endsWith(3L, 2L, 1L);
    assertThat(events.stream().mapToLong(event -> event.message().length()).sum())
        .isLessThan(4 * Sizes.MIB);
  }

  @Test
  void logsGoFromWhoeverHasTheMostBytes() {
    AppId bobs = runToItsEnd("bob", "");
    AppId alices = runToItsEnd("alice", "");
    collect(bobs, 2 * Sizes.GIB);
    for (int round = 0; round < 12; round++) {
      collect(alices, Sizes.GIB);
    }
    engine.tick(1, nowMillis);

    assertThat(state.app(bobs).logs().bundles()).hasSize(1);
    assertThat(state.app(alices).logs().bundles()).hasSize(8);
  }

  @Test
  void aUserWhoMakesManyQueuesGetsFewRowsOfUsage() {
    engine.join(EngineHarness.node("a", 8), List.of(), nowMillis);
    for (int queue = 0; queue < 120; queue++) {
      AppId app = submit("alice", "root.q" + queue);
      engine.callAsMaster(
          app,
          0,
          1,
          new MasterCall.AddAsk(Ask.of("t", 1, EngineHarness.gib(1), Launch.of("true"))),
          nowMillis);
      engine.place(1, nowMillis);
      Container task = state.app(app).containers().live().get(0);
      engine.onNodeEvents(
          "a",
          List.of(new NodeEvent.Ended(task.id(), Exit.of(ExitCause.EXITED, 0, ""))),
          nowMillis);
    }

    assertThat(state.tenants().usage().since(0))
        .hasSize(101)
        .filteredOn(row -> row.queue().equals("(other)"))
        .extracting(UsageReport::containers)
        .containsExactly(20L);
  }

  private static Caller caller(String user) {
    return new Caller(user, List.of(), Caller.Role.USER);
  }

  private AppId submit(String user, String queue) {
    return engine
        .submit(
            new SubmitRequest(
                caller(user),
                EngineHarness.spec("job", 0).withQueue(queue),
                MasterSpec.EXTERNAL,
                null),
            ++nowMillis)
        .reply()
        .id();
  }

  private AppId runToItsEnd(String user, String message) {
    AppId app = submit(user, null);
    engine.callAsMaster(app, 0, 1, new MasterCall.Finish(Outcome.succeeded(message)), nowMillis);
    return app;
  }

  private void collect(AppId app, long bytes) {
    ContainerId id = new ContainerId(1, 1);
    nowMillis++;
    engine.withLogs(
        logs ->
            logs.collected(
                app, new AppLogs.Bundle("at " + nowMillis, bytes, "a", id, id, nowMillis)));
  }
}
