package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Hosts;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Three ResourceManagers and five nodes, each in a network namespace of its own. Each test leaves
 * them whole.
 */
@Tag("faults")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class PartitionIT {
  private static final String SLEEPERS = "tasks: {a: {command: [sleep, 600], count: %d}}";

  private final Weft weft = new Weft();
  private ReplicatedCluster cluster;
  private String active;
  private Api api;

  @BeforeAll
  void start() {
    cluster = new ReplicatedCluster(weft, new Hosts(weft, 9), "rm3", 5, "restartGrace: 0s");
  }

  @BeforeEach
  void awaitWhole() {
    active = cluster.awaitWhole();
    api = cluster.api(active);
    cluster.awaitHealthyNodes(active);
    api.killAll();
  }

  @AfterAll
  void stop() throws IOException {
    try (weft) {
      Optional.ofNullable(cluster).ifPresent(ReplicatedCluster::close);
    }
  }

  @Test
  void halfAMinuteWithoutAnyNodeRestartsNoContainerAndRaisesOneAlert() {
    String app = api.submit(SLEEPERS.formatted(20));
    List<String> pids = Api.field(api.awaitRunning(app, 20), "pid");
    int logged = cluster.process(active).err().length();

    Runnable heal = cluster.split(cluster.managers());
    try {
      Eventually.lasts(
          Duration.ofSeconds(30),
          () ->
              assertThat(Api.field(Api.items(api.get("/nodes")), "state")).doesNotContain("LOST"));
      assertThat(cluster.api(cluster.managersBut(active).get(0)).get("/cluster").get("alerts"))
          .singleElement()
          .asString()
          .contains("of 5 nodes are silent at once");
    } finally {
      heal.run();
    }

    cluster.awaitHealthyNodes(active);
    Eventually.holds(() -> assertThat(api.get("/cluster").get("alerts")).isEmpty());
    assertThat(Api.field(api.tasks(app), "pid"))
        .isEqualTo(pids)
        .allMatch(pid -> Processes.isRunning(Long.parseLong(pid)));
    assertThat(cluster.process(active).err().substring(logged)).containsOnlyOnce("alert: ");
  }

  @Test
  void aWriterThatRestartsOnTheCutOffSideBringsEveryAcknowledgedWrite() {
    String stale = cluster.managersBut(active).get(0);
    String mover = cluster.managersBut(active).get(1);
    Runnable heal = cluster.split(List.of(stale));
    List<String> acknowledged =
        IntStream.range(0, 20)
            .mapToObj(n -> api.submitUntilAnswered("tasks: {a: {command: 'true'}}", "key" + n))
            .toList();
    Eventually.holds(
        () ->
            assertThat(cluster.api(stale).get("/cluster").get("obstacle").asText())
                .contains("no majority"));

    cluster.crash(List.of(mover));
    heal.run();
    heal = cluster.split(List.of(stale, mover));
    try {
      cluster.start(mover);
      cluster.awaitActive(List.of(stale, mover));
      assertThat(Api.field(Api.items(cluster.api(stale).get("/apps")), "id"))
          .containsAll(acknowledged);
    } finally {
      heal.run();
    }
  }

  @Test
  void aNodeThatWasLostWorksAgainWithoutARestartAndStopsWhatWasReplaced() {
    String app = api.submit(SLEEPERS.formatted(5));
    JsonNode victim = api.awaitRunning(app, 5).get(0);
    String node = victim.get("node").asText();

    Runnable heal = cluster.split(List.of(node));
    try {
      Eventually.holds(() -> assertThat(api.node(node).get("state").asText()).isEqualTo("LOST"));
      Eventually.holds(
          () -> assertThat(Api.field(api.awaitRunning(app, 5), "node")).doesNotContain(node));
      assertThat(Processes.isRunning(victim.get("pid").asLong())).isTrue();
    } finally {
      heal.run();
    }

    Eventually.holds(() -> assertThat(Processes.isRunning(victim.get("pid").asLong())).isFalse());
    assertThat(weft.run("run", "--cpus", "4", "--", "sh", "-c", "echo $WEFT_NODE"))
        .isEqualTo(node + "\n");
    assertThat(api.node(node).get("pid").asLong()).isEqualTo(cluster.process(node).process().pid());
  }
}
