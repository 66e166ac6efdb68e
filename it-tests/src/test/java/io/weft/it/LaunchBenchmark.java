package io.weft.it;

import static io.weft.it.support.Timing.median;
import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Prints Weft's latency and launch rate beside those of a bare {@link ProcessBuilder}, from one
 * run.
 */
@Tag("benchmark")
class LaunchBenchmark {
  private static final int WARM_UP_JOBS = 300;
  private static final int JOBS = 300;
  private static final int CONTAINERS = 2000;
  private static final int BARE_THREADS = 4;
  private static final int ROUNDS = 3;

  @RegisterExtension final Weft weft = new Weft();

  @ParameterizedTest
  @ValueSource(strings = {"--cpus 8", "--cpus 8 --processes"})
  void submitToFinishedAndContainersASecond(String options) {
    Api api = weft.dev(options.split(" "));
    sortedMillis(WARM_UP_JOBS, () -> runTrue(api, 1));
    runTrue(api, CONTAINERS);
    runBare(CONTAINERS);

    double[] job = sortedMillis(JOBS, () -> runTrue(api, 1));
    double[] spawn = sortedMillis(JOBS, LaunchBenchmark::spawnTrue);
    double[] rates = new double[ROUNDS];
    double[] bareRates = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      rates[round] = CONTAINERS * 1000 / millis(() -> runTrue(api, CONTAINERS));
      bareRates[round] = CONTAINERS * 1000 / millis(() -> runBare(CONTAINERS));
    }

    System.out.printf(
        Locale.ROOT,
        """
        weft dev %s (%s, %d cpus)
          submit to finished   median %.1f ms, p99 %.1f ms; a bare process %.1f ms (%.0fx)
          containers a second  %.0f; bare processes %.0f (%.0f%%)
        """,
        options,
        api.node("node1").get("isolation").asText(),
        Runtime.getRuntime().availableProcessors(),
        median(job),
        job[JOBS * 99 / 100],
        median(spawn),
        median(job) / median(spawn),
        median(rates),
        median(bareRates),
        100 * median(rates) / median(bareRates));
  }

  /** The event stream ends once the app and all its containers have. */
  private static void runTrue(Api api, int count) {
    String app = api.submit("tasks: {t: {command: ['true'], count: " + count + "}}");
    String events = api.send("GET", "/apps/" + app + "/events", "").body().stripTrailing();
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

  private static double[] sortedMillis(int times, Runnable action) {
    return IntStream.range(0, times).mapToDouble(n -> millis(action)).sorted().toArray();
  }
}
