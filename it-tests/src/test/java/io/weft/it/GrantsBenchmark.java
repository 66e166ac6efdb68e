package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.StandInNodes;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Nomad's million container challenge: 1,000 jobs of 1,000 tasks each, on 5,000 nodes. The three
 * ResourceManagers are real and cold, and the nodes are stand-ins.
 */
@Tag("benchmark")
class GrantsBenchmark {
  private static final int NODES = 5000;
  private static final int APPS = Integer.getInteger("apps", 1000);
  private static final int TASKS = 1000;
  private static final int CLIENTS = 50;
  private static final long GRANTS = (long) APPS * TASKS;
  private static final Resources CAPACITY = Resources.of(256 * Sizes.GIB, 256);
  private static final Duration WINDOW = Duration.ofSeconds(4);

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aMillionGrants() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 0, "");
        StandInNodes nodes = new StandInNodes(cluster.nodeSettings(), NODES, CAPACITY)) {
      String active = cluster.awaitWhole();
      Api api = cluster.api(active);
      cluster.awaitHealthyNodes(active);
      JsonNode epoch = api.get("/cluster").get("epoch");
      Map<String, ProcessHandle> processes =
          new TreeMap<>(Map.of("nodes", ProcessHandle.current()));
      cluster
          .managers()
          .forEach(name -> processes.put(name, cluster.process(name).process().toHandle()));
      Map<String, Double> before = cpuMillis(processes);

      double millis =
          Timing.millis(
              () -> {
                submitAll(api);
                Eventually.holds(
                    Duration.ofMinutes(5),
                    () -> assertThat(nodes.launches()).isGreaterThanOrEqualTo(GRANTS));
              });

      Map<String, Double> micros = cpuMillis(processes);
      micros.replaceAll((name, after) -> Math.rint(1000 * (after - before.get(name)) / GRANTS));
      System.out.println("µs of cpu for each grant, with " + active + " active: " + micros);
      Figure.rate(
              "Grants through three ResourceManagers to 5,000 stand-in nodes",
              "a second",
              GRANTS * 1000 / millis)
          .against("Nomad, as published", 3750)
          .limit(20_000)
          .record();
      cluster.awaitWhole();
      assertThat(api.get("/cluster").get("epoch")).as("the epoch").isEqualTo(epoch);
      assertAllRun(api);
      assertThat(nodes.joins()).as("joins, of which each broken session adds one").isEqualTo(NODES);
      takeOver(cluster, nodes, active);
    }
  }

  /** Each size has a cluster of its own, since a JVM that has run longer has compiled more. */
  @Test
  void idleCpuForEachNode() throws IOException {
    double[] atATenth = idleMicrosForEach(NODES / 10);
    Figure.cost(
            "The active ResourceManager's idle cpu for each of 5,000 stand-in nodes",
            "µs a second",
            idleMicrosForEach(NODES))
        .against("at 500", atATenth)
        .target(1)
        .record();
  }

  private static double[] idleMicrosForEach(int count) throws IOException {
    try (Weft user = new Weft();
        ReplicatedCluster cluster = new ReplicatedCluster(user, null, "rm3", 0, "");
        StandInNodes nodes = new StandInNodes(cluster.nodeSettings(), count, CAPACITY)) {
      ProcessHandle active = cluster.process(cluster.awaitWhole()).process().toHandle();
      return Timing.rounds(
          5,
          5,
          () -> {
            double before = Timing.cpuMillis(active);
            double millis =
                Timing.millis(
                    () ->
                        Eventually.lasts(WINDOW, () -> assertThat(nodes.joins()).isEqualTo(count)));
            return 1e6 * (Timing.cpuMillis(active) - before) / millis / count;
          });
    }
  }

  private static void takeOver(ReplicatedCluster cluster, StandInNodes nodes, String active) {
    List<String> others = cluster.managersBut(active);
    double millis =
        Timing.millis(
            () -> {
              cluster.crash(List.of(active));
              // Listing the nodes is costly, so it waits until they have all been welcomed.
              Eventually.holds(() -> assertThat(nodes.joins()).isGreaterThanOrEqualTo(2L * NODES));
              cluster.awaitHealthyNodes(others.get(0));
            });
    Figure.cost(
            "5,000 stand-in nodes with 1,000,000 containers, healthy again after kill -9",
            "s",
            millis / 1000)
        .limit(10)
        .record();
    Api api = cluster.api(cluster.awaitActive(others));
    assertThat(api.get("/nodes")).hasSize(NODES);
    assertAllRun(api);
    assertThat(nodes.launches()).as("launches").isEqualTo(GRANTS);
    assertThat(nodes.joins()).as("joins").isEqualTo(2L * NODES);
  }

  private static void assertAllRun(Api api) {
    assertThat(Api.items(api.get("/apps")))
        .hasSize(APPS)
        .allMatch(
            app -> app.at("/tasks/live").asInt() == TASKS && app.at("/tasks/failed").asInt() == 0);
  }

  private static void submitAll(Api api) {
    String spec = "tasks: {a: {command: [sleep, 1h], count: " + TASKS + ", memory: 1GiB}}";
    ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
    try {
      IntStream.range(0, APPS)
          .mapToObj(
              app ->
                  CompletableFuture.runAsync(
                      () -> api.submitUntilAnswered(spec, "job" + app), clients))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      clients.shutdownNow();
    }
  }

  private static Map<String, Double> cpuMillis(Map<String, ProcessHandle> processes) {
    Map<String, Double> used = new TreeMap<>();
    processes.forEach((name, process) -> used.put(name, Timing.cpuMillis(process)));
    return used;
  }
}
