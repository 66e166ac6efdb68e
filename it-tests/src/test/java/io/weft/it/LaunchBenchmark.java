package io.weft.it;

import static io.weft.it.support.Timing.median;
import static io.weft.it.support.Timing.millis;
import static io.weft.it.support.Timing.percentile;
import static io.weft.it.support.Timing.rounds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Figure;
import io.weft.it.support.Island;
import io.weft.it.support.RealYarn;
import io.weft.it.support.Running;
import io.weft.it.support.Thorough;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A warm cluster's latency and launch rate, beside YARN's and a bare {@link ProcessBuilder}'s. */
@Tag("benchmark")
class LaunchBenchmark {
  private static final int WARM_UP_JOBS = 300;
  private static final int JOBS = 300;
  private static final int YARN_WARM_UP_JOBS = 100;
  private static final int YARN_JOBS = 50;
  private static final int COMMANDS = 7;
  private static final int CONTAINERS = 2000;
  private static final int BARE_THREADS = 4;
  private static final int ROUNDS = 3;

  @RegisterExtension final Weft weft = new Weft();

  /**
   * YARN's daemons warm up on jobs whose master is in the client, since those are ten times as
   * quick. That is also the nearest that YARN has to Weft's built-in master.
   */
  @Test
  void oneContainerOfTrue() {
    Running dev = weft.startDev("--cpus", "8");
    Api api = weft.apiOf(dev, "home/dev/rm");
    double[] jobs = jobMillis(api);
    double[] spawns = rounds(WARM_UP_JOBS, JOBS, () -> millis(LaunchBenchmark::spawnTrue));
    double[] commands = rounds(1, COMMANDS, () -> millis(() -> weft.run("run", "--", "true")));
    dev.process().destroy();
    dev.finish();
    Figure job = Figure.cost("Submit to finished", "ms", jobs);
    Figure.cost("Submit to finished, 99th percentile", "ms", percentile(jobs, 99))
        .against("its median", median(jobs))
        .target(1 / 3.0)
        .record();
    Figure.cost("Submit to finished, beside the limit", "ms", jobs)
        .against("a bare process", spawns)
        .record();

    try (Island island = new Island();
        RealYarn yarn = new RealYarn(island)) {
      yarn.start();
      double[] unmanaged = lastMillis(yarn.runTrue(YARN_WARM_UP_JOBS + YARN_JOBS, true), YARN_JOBS);
      double[] managed = lastMillis(yarn.runTrue(2 + COMMANDS, false), COMMANDS);
      double[] clients = rounds(1, COMMANDS, () -> millis(() -> yarn.runTrue(1, false)));
      job.against(RealYarn.NAME, managed).target(30).record();
      Figure.cost("Submit to finished, with no JVM for a master", "ms", jobs)
          .against(RealYarn.NAME + ", with an unmanaged master", unmanaged)
          .record();
      Figure.cost("A whole weft run process", "ms", commands)
          .against(RealYarn.NAME + "'s client", clients)
          .target(5)
          .record();
    }
  }

  @Test
  void containersASecond() {
    launchRate("Containers a second", weft.dev("--cpus", "8")).target(0.3).record();
  }

  @Test
  @Thorough
  void withAProcessForEachDaemon() {
    Api api = weft.dev("--cpus", "8", "--processes");
    Figure.cost("Submit to finished, with --processes", "ms", jobMillis(api)).record();
    launchRate("Containers a second, with --processes", api).record();
  }

  private static double[] jobMillis(Api api) {
    return rounds(WARM_UP_JOBS, JOBS, () -> millis(() -> runTrue(api, 1)));
  }

  private static double[] lastMillis(double[] all, int count) {
    return Arrays.copyOfRange(all, all.length - count, all.length);
  }

  private static Figure launchRate(String name, Api api) {
    System.out.println("isolation: " + api.node("node1").get("isolation").asText());
    double[] rates = new double[ROUNDS];
    double[] bareRates = new double[ROUNDS];
    for (int round = -1; round < ROUNDS; round++) {
      rates[Math.max(0, round)] = CONTAINERS * 1000 / millis(() -> runTrue(api, CONTAINERS));
      bareRates[Math.max(0, round)] = CONTAINERS * 1000 / millis(() -> runBare(CONTAINERS));
    }
    return Figure.rate(name, "/s", rates)
        .against("a bare ProcessBuilder on " + BARE_THREADS + " threads", bareRates);
  }

  /** The event stream ends once the app and all its containers have. */
  private static void runTrue(Api api, int count) {
    String app = api.submit("tasks: {t: {command: ['true'], count: " + count + "}}");
    String events = api.send("GET", "/apps/" + app + "/updates", "").body().stripTrailing();
    JsonNode last = Api.parse(events.substring(events.lastIndexOf('\n') + 1));
    assertThat(last.at("/app/tasks/succeeded").asInt()).as("%s", last).isEqualTo(count);
  }

  private static void runBare(int count) {
    ExecutorService threads = Executors.newFixedThreadPool(BARE_THREADS);
    IntStream.range(0, count)
        .mapToObj(n -> CompletableFuture.runAsync(LaunchBenchmark::spawnTrue, threads))
        .toList()
        .forEach(CompletableFuture::join);
    threads.shutdown();
  }

  private static void spawnTrue() {
    try {
      assertThat(new ProcessBuilder("true").start().waitFor()).isZero();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
