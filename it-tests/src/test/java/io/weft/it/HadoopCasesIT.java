package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.engine.scenario.Scenario;
import io.weft.engine.scenario.ScenarioRunner;
import io.weft.it.support.Api;
import io.weft.it.support.Weft;
import io.weft.protocol.Codec;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.QueueFileWriter;
import io.weft.server.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds {@code weft simulate} and {@code weft queues check} against what Hadoop 3.5.0 did with the
 * same files.
 */
class HadoopCasesIT {
  private static final Path CASES =
      Weft.PROJECT.resolve("it-tests/src/test/resources/hadoop-cases");

  /**
   * Where Hadoop does what no author of the file can have meant: the containers that each app gets
   * here.
   */
  private static final Map<String, List<Integer>> DEPARTURES =
      Map.of(
          "fair/policy-drf-under-fair-parent.json", List.of(30, 20),
          "fair/policy-fifo-on-parent.json", List.of(50, 50),
          "fair/max-resources-memory-only.json", List.of(20),
          "fair/min-resources-percent.json", List.of(70, 30),
          "capacity/am-limit-unmanaged.json", List.of(2, 2, 2, 2, 2));

  @RegisterExtension final Weft weft = new Weft();

  static Stream<String> cases() throws IOException {
    return Stream.concat(
            Disk.list(CASES.resolve("fair")).stream(),
            Disk.list(CASES.resolve("capacity")).stream())
        .map(file -> CASES.relativize(file).toString());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aCaseGivesHadoopsResult(String name) throws IOException {
    Scenario scenario = Scenario.of(name, Documents.read(CASES.resolve(name)));

    assertAsRecorded(
        name, Api.parse(Codec.pretty(ScenarioRunner.play(scenario, Installation.plugins()))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void aCaseGivesTheSameResultOnceItsFileIsPrinted(String name) throws IOException {
    Scenario scenario = Scenario.of(name, Documents.read(CASES.resolve(name)));
    Scenario printed =
        new Scenario(
            () -> QueueFileWriter.write(scenario.config().get()).parse(),
            scenario.nodes(),
            scenario.jobs());

    assertAsRecorded(
        name, Api.parse(Codec.pretty(ScenarioRunner.play(printed, Installation.plugins()))));
  }

  private static void assertAsRecorded(String name, JsonNode result) throws IOException {
    JsonNode recorded = Api.parse(Files.readString(CASES.resolve(name)));

    if (DEPARTURES.containsKey(name)) {
      assertThat(Api.items(result.get("apps")))
          .map(app -> app.get("containers").asInt())
          .isEqualTo(DEPARTURES.get(name));
    } else {
      int tolerance = recorded.get("tolerance").asInt();
      Map<String, Integer> slack =
          Map.of(
              "containers",
              tolerance,
              "memoryMb",
              tolerance * largest(recorded, "memoryMb", 1024),
              "vcores",
              tolerance * largest(recorded, "vcores", 1));
      assertAlike(name, result, recorded.get("expected"), slack);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fair/hierarchy-two-levels.json",
        "capacity/percent-hierarchy.json",
        "capacity/percent-sum-below-100.json"
      })
  void theCommandDoesToo(String name) throws IOException {
    assertAsRecorded(name, weft.json("simulate", "--json", CASES.resolve(name).toString()));
  }

  /**
   * Such files are other people's, so the project has none. The folder holds each NAME.xml with a
   * NAME.expected.json.
   */
  @Test
  @EnabledIfSystemProperty(
      named = "queueFiles",
      matches = ".+",
      disabledReason = "needs -DqueueFiles, a folder of Hadoop's queue files")
  void filesFromRealClustersGiveHadoopsQueues() throws IOException {
    Path folder = Weft.PROJECT.resolve(System.getProperty("queueFiles"));
    List<Path> files =
        Disk.list(folder).stream().filter(file -> file.toString().endsWith(".xml")).toList();
    assertThat(files).isNotEmpty();
    for (Path file : files) {
      JsonNode expected =
          Api.parse(
              Files.readString(Path.of(file.toString().replaceFirst("xml$", "expected.json"))));
      if (expected.get("loads").asBoolean()) {
        assertThat(weft.json("queues", "check", "--json", file.toString()).get("queues"))
            .as("%s", file)
            .containsExactlyInAnyOrderElementsOf(expected.get("queues"));
      }
    }
  }

  private static int largest(JsonNode recorded, String resource, int minimum) {
    return Api.items(recorded.get("apps")).stream()
        .mapToInt(app -> app.get(resource).asInt())
        .reduce(minimum, Math::max);
  }

  private static void assertAlike(
      String place, JsonNode actual, JsonNode expected, Map<String, Integer> slack) {
    assertThat(actual.properties())
        .as(place)
        .map(Map.Entry::getKey)
        .containsExactlyInAnyOrderElementsOf(
            expected.properties().stream().map(Map.Entry::getKey).toList());
    for (Map.Entry<String, JsonNode> field : expected.properties()) {
      JsonNode ours = actual.get(field.getKey());
      String at = place + " " + field.getKey();
      if (field.getValue().isObject()) {
        assertAlike(at, ours, field.getValue(), slack);
      } else if (field.getValue().isNumber()) {
        assertThat(ours.asInt())
            .as(at)
            .isCloseTo(field.getValue().asInt(), Offset.offset(slack.get(field.getKey())));
      } else {
        assertThat(ours).as(at).isEqualTo(field.getValue());
      }
    }
  }
}
