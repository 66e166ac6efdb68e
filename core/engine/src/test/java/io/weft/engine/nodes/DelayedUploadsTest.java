package io.weft.engine.nodes;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Reason;
import io.weft.engine.EngineHarness;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.Test;

class DelayedUploadsTest {
  private final EngineHarness cluster = new EngineHarness();

  @Test
  void anAppSaysWhyItsOutputsWaitForAsLongAsTheyDo() {
    cluster.join(node("a", 8));
    AppId app = cluster.submit("job");
    cluster.ask(app, "t", 1, gib(1));
    ContainerId task = cluster.liveTasks(app).get(0).id();

    cluster.send("a", new NodeEvent.UploadDelayed(task, "the disk is full"));

    String message = "waiting to store the files of 1 container: the disk is full";
    assertThat(cluster.report(app).message()).isEqualTo(message);
    assertThat(why()).containsExactly(new Reason("storage", message));

    cluster.exit(task, 0);

    assertThat(cluster.report(app).message()).isEmpty();
    assertThat(why()).isEmpty();
  }

  private List<Reason> why() {
    return cluster.why(cluster.idOf("job"));
  }
}
