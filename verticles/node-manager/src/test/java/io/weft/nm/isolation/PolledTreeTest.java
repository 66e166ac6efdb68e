package io.weft.nm.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PolledTreeTest {
  /** Without {@code /proc}, as on macOS, the table comes from {@code ps}. */
  @ParameterizedTest(name = "from /proc if there is one: {0}")
  @ValueSource(booleans = {true, false})
  void findsMeasuresAndKillsTheSupervisorsDescendantsAndNoOthers(boolean proc) throws IOException {
    Process bystander = new ProcessBuilder("sleep", "600").start();
    Process supervisor = new ProcessBuilder("sh", "-c", "sh -c 'sleep 600 & wait' & wait").start();
    PolledTree tree =
        new PolledTree(
            "no process has this marker", 1, proc ? new ProcessTable() : new ProcessTable(false));
    try {
      tree.supervisedBy(supervisor.pid());
      await().untilAsserted(() -> assertThat(tree.members()).hasSize(2));
      assertThat(tree.sample().outOfMemory()).isTrue();
      assertThat(tree.destroy()).isTrue();
      assertThat(supervisor.onExit()).succeedsWithin(Duration.ofSeconds(30));
      assertThat(bystander.isAlive()).isTrue();
    } finally {
      supervisor.descendants().forEach(ProcessHandle::destroyForcibly);
      bystander.destroyForcibly();
    }
  }
}
