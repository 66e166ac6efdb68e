package io.weft.it;

import static java.util.stream.Collectors.toMap;

import io.weft.it.support.Api;
import io.weft.it.support.Figure;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Masters;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a task on a warm pool worker costs, beside a plain request between the same two JVMs. */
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
    Figure.cost("A pool task's round trip", "ms", figures.get("poolMillis"))
        .against("a plain request", figures.get("busMillis"))
        .record();
    Figure.rate("Pool tasks a second", "/s", figures.get("poolRate"))
        .against("plain requests", figures.get("busRate"))
        .record();
  }
}
