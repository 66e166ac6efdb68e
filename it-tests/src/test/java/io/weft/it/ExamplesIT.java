package io.weft.it;

import static io.weft.it.support.Api.field;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Each example's own spec on a real cluster, against a result that is computed here in another way.
 */
class ExamplesIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void countPrimes() {
    Needs.program("factor");
    weft.run("submit", spec("primes.yaml"), "--fetch", "out");

    assertThat(weft.path("out/sum/0/total"))
        .content()
        .isEqualToIgnoringWhitespace(
            ""
                + IntStream.rangeClosed(2, 100_000)
                    .filter(number -> BigInteger.valueOf(number).isProbablePrime(50))
                    .count());
  }

  @Test
  void wordCount() throws IOException {
    Api api = weft.dev("--nodes", "2");
    weft.run("submit", spec("word-count.yaml"), "--fetch", "out");

    Map<String, Integer> expected = new TreeMap<>();
    for (String split : List.of("FitLine.java", "PageRank.java")) {
      Pattern.compile("\\p{L}+")
          .matcher(
              Files.readString(
                  Weft.EXAMPLES.resolve("src/main/java/io/weft/examples").resolve(split)))
          .results()
          .forEach(word -> expected.merge(word.group().toLowerCase(Locale.ROOT), 1, Integer::sum));
    }
    List<String> counted = new ArrayList<>();
    for (Path reducer : Disk.list(weft.path("out/reduce"))) {
      counted.addAll(Files.readAllLines(reducer.resolve("counts")));
    }
    assertThat(counted)
        .containsExactlyInAnyOrderElementsOf(
            expected.entrySet().stream()
                .map(each -> each.getKey() + " " + each.getValue())
                .toList());
    assertThat(field(api.tasks("last").subList(0, 2), "node")).containsExactly("node2", "node1");
  }

  @Test
  @Tag("slow")
  void pageRank() throws IOException {
    weft.dev("--cpus", "4");
    weft.run("submit", spec("page-rank.yaml"), "--wait");

    List<List<String>> links =
        Files.readAllLines(Weft.EXAMPLES.resolve("links.txt")).stream()
            .map(line -> List.of(line.split(" ")))
            .toList();
    Map<String, Double> ranks = links.stream().collect(toMap(line -> line.get(0), line -> 1.0));
    for (int step = 0; step < 20; step++) {
      Map<String, Double> before = Map.copyOf(ranks);
      ranks.replaceAll(
          (page, old) ->
              0.15
                  + 0.85
                      * links.stream()
                          .filter(line -> line.lastIndexOf(page) > 0)
                          .mapToDouble(line -> before.get(line.get(0)) / (line.size() - 1))
                          .sum());
    }
    assertThat(weft.run("logs", "last").lines().map(line -> line.split(" ")))
        .hasSize(ranks.size())
        .allSatisfy(
            line ->
                assertThat(Double.parseDouble(line[1]))
                    .isCloseTo(ranks.get(line[0]), within(1e-9)));
  }

  @Test
  @Tag("faults")
  void fitLineGoesOnAfterItAndItsWorkersArePreempted() {
    weft.write(
        "queues.yaml", "preemption: {grace: 1s}\nqueues: {urgent: {guarantee: 100%}, default: {}}");
    Api api = weft.dev("--queues", "queues.yaml", "--cpus", "2");
    String app = weft.run("submit", spec("fit-line.yaml")).strip();
    Eventually.holds(
        () -> assertThat(api.get("/apps/" + app).at("/progress/fraction").asDouble()).isPositive());

    api.submit("{queue: urgent, tasks: {t: {cpus: 2, command: ['true']}}}");
    weft.start("wait", app).exitsWith(0);

    double slope = 0;
    double offset = 0;
    for (int round = 0; round < 3000; round++) {
      double[] errors = new double[4000];
      for (int point = 0; point < errors.length; point++) {
        errors[point] = (slope - 3) * point / 4000 + offset - 2 - Math.sin(point) / 10;
      }
      slope -=
          0.002
              * IntStream.range(0, 4000)
                  .mapToDouble(point -> errors[point] * point / 4000)
                  .average()
                  .orElseThrow();
      offset -= 0.002 * Arrays.stream(errors).average().orElseThrow();
    }
    String[] line = api.get("/apps/" + app).get("message").asText().split(" ");
    assertThat(Double.parseDouble(line[2])).isCloseTo(slope, within(1e-9));
    assertThat(Double.parseDouble(line[5])).isCloseTo(offset, within(1e-9));
    assertThat(weft.run("logs", app))
        .containsPattern("beginning at round 0\n(?s).*beginning at round [1-9]");
  }

  private static String spec(String name) {
    return Weft.EXAMPLES.resolve(name).toString();
  }
}
