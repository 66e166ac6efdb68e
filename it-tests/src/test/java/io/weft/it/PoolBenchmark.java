package io.weft.it;

import static java.util.stream.Collectors.toMap;

import io.weft.it.support.Api;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Masters;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Prints what a task on a warm pool worker costs, beside a plain request between the same two JVMs.
 */
@Tag("benchmark")
class PoolBenchmark {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aTasksRoundTripAndTasksASecond() {
    Api api = weft.dev("--cpus", "4");
    String app = weft.submitMaster(Masters.Timed.class, "memory: 512MiB");
    weft.start("wait", app).finish(Duration.ofMinutes(5)).exitsWith(0);

    Map<String, Double> figures =
        Stream.of(api.get("/apps/" + app).get("message").asText().split(" "))
            .map(pair -> pair.split("="))
            .collect(toMap(pair -> pair[0], pair -> Double.valueOf(pair[1])));
    System.out.printf(
        Locale.ROOT,
        "pool: round trip %.3f ms; a plain request %.3f ms (%.2fx)%npool: %.0f tasks a second; plain requests %.0f (%.0f%%)%n",
        figures.get("poolMillis"),
        figures.get("busMillis"),
        figures.get("poolMillis") / figures.get("busMillis"),
        figures.get("poolRate"),
        figures.get("busRate"),
        100 * figures.get("poolRate") / figures.get("busRate"));
  }
}
