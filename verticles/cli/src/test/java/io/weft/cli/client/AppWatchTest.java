package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cli.RecordingTerminal;
import io.weft.cli.ScriptedCluster;
import io.weft.protocol.report.AppUpdate;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AppWatchTest {
  /** The progress line has its own delay, to which a wait must add none. */
  @Test
  void progressIsSetFromTheFirstUpdateOn() throws InterruptedException {
    RecordingTerminal terminal = new RecordingTerminal();
    AppUpdate update = new AppUpdate(new ServiceReports().app(1), List.of(), false);
    AtomicInteger updates = new AtomicInteger();
    try (ScriptedCluster cluster = new ScriptedCluster()) {
      Connection connection =
          cluster.connect(terminal, request -> ScriptedCluster.sendLine(request, update));

      new AppWatch(connection, terminal, "shop")
          .followUntil(each -> updates.incrementAndGet() == 2);
    }

    assertThat(terminal.events()).singleElement().asString().startsWith("app-1 ");
  }
}
