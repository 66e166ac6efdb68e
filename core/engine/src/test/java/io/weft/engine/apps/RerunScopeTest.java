package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.api.When;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.App;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Which tasks a rerun repeats, and what it says of them. */
class RerunScopeTest {
  private final EngineHarness cluster = new EngineHarness();

  @Test
  void aRerunNamesItsFewTasksWithTheirItemsAndCountsMany() {
    AppId app = submit(group("few", 3), group("many", 12), group("merge", 2).withAfter("few"));
    run(app, "few", 0, 1, 0);
    run(app, "many", 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1);

    assertThat(rerun(app, true).changes())
        .containsExactly(
            "1 of 3 tasks of few: few[1] (item: line 1)",
            "11 of 12 tasks of many",
            "all 2 tasks of merge");
    assertThat(rerun(app, false).changes()).first().isEqualTo("all 3 tasks of few");
  }

  @Test
  void aCleanUpRunsAgainAndSoDoesWhatRanAfterTheFailure() {
    AppId app =
        submit(
            group("load", 2), cleanUp(When.ALWAYS, "load"), group("report", 1).withAfter("clean"));
    run(app, "load", 0, 1);
    run(app, "clean", 0);
    run(app, "report", 0);

    SubmitReport second = rerun(app, true);
    assertThat(second.changes()).endsWith("clean", "report");
    assertThat(cluster.report(second.id()).tasks().total()).isEqualTo(3);
    cluster.restart();

    Outputs outputs = new Outputs(cluster.state());
    App rerun = cluster.state().app(second.id());
    assertThat(outputs.inheritedBy(rerun)).containsOnlyKeys("load");
    assertThat(outputs.of(rerun)).map(SavedFiles::folder).containsExactly("load/0");
  }

  @Test
  void aSkippedHandlerMakesNothingElseRunAgain() {
    TaskSpec always =
        group("tidy", 1).withAfter("clean").withRules(TaskRules.DEFAULT.withWhen(When.ALWAYS));
    AppId app =
        submit(
            group("load", 1),
            cleanUp(When.FAILED, "load"),
            always,
            group("fit", 2).withAfter("tidy"));
    run(app, "load", 0);
    run(app, "tidy", 0);
    run(app, "fit", 0, 1);

    assertThat(rerun(app, true).changes())
        .containsExactly(
            "clean, if something before it fails",
            "tidy",
            "1 of 2 tasks of fit: fit[1] (item: line 1)");
  }

  @Test
  void aRerunThatStoredOnlyItsSumStillKnowsWhatEachGroupInherits() {
    AppId app = submit(group("load", 2), group("fit", 2).withAfter("load"));
    run(app, "load", 0, 0);
    run(app, "fit", 0, 1);
    cluster.kill(app.toString());
    AppSpec spec = cluster.state().app(app).spec();
    Entry.Origin sumOnly = new Entry.Origin(app, 3, null, null);

    AppId rerun =
        cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null, sumOnly, null));

    assertThat(new Outputs(cluster.state()).inheritedCounts(cluster.state().app(rerun)))
        .isEqualTo(Map.of("load", 2, "fit", 1));
  }

  private static TaskSpec group(String name, int count) {
    return TaskSpec.of(name, count, gib(1), Launch.of("true"));
  }

  private static TaskSpec cleanUp(When when, String earlier) {
    return group("clean", 1).withAfter(earlier).withRules(TaskRules.DEFAULT.withWhen(when));
  }

  private AppId submit(TaskSpec... groups) {
    cluster.join(node("a", 16));
    AppSpec spec = AppSpec.ofTasks("job", List.of(groups));
    return cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
  }

  /** Runs a group, whose tasks end with these codes. */
  private void run(AppId app, String group, int... codes) {
    cluster.ask(app, group, codes.length, gib(1));
    for (Container task : cluster.liveTasks(app)) {
      int index = task.task().index();
      Exit exit = new Exit(ExitCause.EXITED, codes[index], "exited", Usage.NONE, "zip", false);
      cluster.send(
          "a",
          new NodeEvent.Ended(task.id(), exit.withItem(exit.succeeded() ? null : "line " + index)));
    }
  }

  private SubmitReport rerun(AppId app, boolean onlyFailed) {
    cluster.kill(app.toString());
    return cluster.step(engine -> engine.rerun(OWNER, app, onlyFailed, null, 0));
  }
}
