package io.weft.engine.query;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.engine.EngineHarness;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.FailureReport;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class AppSnapshotTest {
  @Test
  void aStatusThatIsFinishedLaterShowsTheAppAsItWasRead() {
    EngineHarness cluster = new EngineHarness();
    cluster.join(EngineHarness.node("a", 8));
    AppId app = cluster.submit("job");
    cluster.ask(app, "tasks", 2, EngineHarness.gib(1));
    cluster.exit(cluster.liveTasks(app).get(0).id(), 1);

    Supplier<AppReport> status =
        cluster
            .reports()
            .status(cluster.state().app(cluster.idOf("job")), null, 1, cluster.nowMillis());
    cluster.exit(cluster.liveTasks(app).get(0).id(), 1);

    assertThat(status.get().failures()).extracting(FailureReport::count).containsExactly(1L);
  }
}
