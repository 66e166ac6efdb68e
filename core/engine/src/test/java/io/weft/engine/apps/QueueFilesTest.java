package io.weft.engine.apps;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Refusal;
import io.weft.engine.ClusterDriver;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.QueueFileReport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queue files as people write and save them. */
class QueueFilesTest {
  private static final String FAIR =
      """
      <?xml version="1.0"?>
      <allocations>
        <queue name="café"><weight>2</weight></queue>
        <queuePlacementPolicy>
          <rule name="specified" create="false"/>
          <rule name="reject"/>
        </queuePlacementPolicy>
      </allocations>
      """;
  private static final String CAPACITY =
      """
      <configuration>
        <property><name>yarn.scheduler.capacity.root.queues</name><value>café</value></property>
        <property><name>yarn.scheduler.capacity.root.café.capacity</name><value>100</value></property>
      </configuration>
      """;
  private static final String YAML = "queues:\n  café:\n    weight: 2\n";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {FAIR, CAPACITY, YAML})
  void aFileReadsTheSameHoweverItWasSaved(String text) throws IOException {
    List<byte[]> saved =
        List.of(
            text.getBytes(UTF_8),
            ("\uFEFF" + text.replace("\n", " \r\n")).getBytes(UTF_8),
            text.getBytes(UTF_16),
            ("\n\n" + text).getBytes(UTF_8));
    for (byte[] bytes : saved) {
      QueueFileReport report =
          load(QueueText.read(Files.write(folder.resolve("file"), bytes), null));
      assertThat(report.queues()).containsExactly("root", "root.café");
      assertThat(report.warnings()).isEmpty();
    }
  }

  static Stream<Arguments> mistakes() {
    return Stream.of(
        Arguments.of(
            FAIR.replace("\"reject\"", "“reject”"), "line 6: this line has typographic quotes"),
        Arguments.of(FAIR.replace("\"reject\"/>", "\"reject\">"), "line 6: <rule> is never closed"),
        Arguments.of(FAIR.replace("\"false\"/>", "\"false\">"), "line 5: <rule> is never closed"),
        Arguments.of(
            FAIR.replace("</weight>", "</Weight>"),
            "line 3: <weight> is closed in another letter case"),
        Arguments.of(FAIR.replace(">2<", ">two<"), "line 3: weight: expected a number"),
        Arguments.of(
            FAIR.replace("reject", "regect"), "line 6: name: expected one of specified, user,"),
        Arguments.of(
            FAIR.replace("café", "a.b"),
            "line 3: queue: a queue's name is not empty and has no dot"),
        Arguments.of(
            CAPACITY.replace("100", "90"),
            "line 2: yarn.scheduler.capacity.root.queues: these queues' capacities add up to 90.00"),
        Arguments.of(
            "<project/>", "line 1: project: no plugin reads a file with this root element"),
        Arguments.of("<a>".repeat(100), "line 1: elements are nested more than 32 deep"),
        Arguments.of(YAML.replace("weight", "wieght"), "line 3: wieght: unknown key"),
        Arguments.of(
            YAML.replace("2", "“2”"),
            "line 3: queues.café.weight: this line has typographic quotes"),
        Arguments.of(
            YAML.replace("weight: 2", "guarantee: 40"), "line 3: guarantee: '40' has no unit"),
        Arguments.of(
            "scheduler: capacity\nqueues:\n  a: {guarantee: 60%}\n  b: {guarantee: 60%}",
            "line 4: guarantee: with this one, the guarantees in root add up to 120.0%"),
        Arguments.of(
            "scheduler: fare",
            "line 1: scheduler: no plugin is named 'fare'; there are [capacity, fair, fifo]"),
        Arguments.of("", "line 1: the file is empty"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("mistakes")
  void aMistakeIsRefusedWithItsLineAndCause(String text, String message) {
    assertThatThrownBy(() -> load(text))
        .isInstanceOf(Refusal.class)
        .hasMessageStartingWith("file, " + message);
  }

  @Test
  void aRuleInAnotherLetterCaseCounts() {
    ClusterDriver driver = new ClusterDriver(FAIR.replace("<rule", "<Rule"));
    assertThatThrownBy(() -> driver.submit("other"))
        .hasMessageContaining("no placement rule takes");
  }

  @Test
  void anExternalEntityIsNotRead() throws IOException {
    String entity =
        "<!DOCTYPE allocations [<!ENTITY two SYSTEM \""
            + Files.writeString(folder.resolve("two"), "2").toUri()
            + "\">]><allocations>";
    assertThatThrownBy(() -> load(FAIR.replace("<allocations>", entity).replace(">2<", ">&two;<")))
        .hasMessageStartingWith("file, line 3: the entity &two; is outside this file");
  }

  @Test
  void whatIsNotSupportedIsNamedInAWarning() {
    assertThat(load(FAIR.replace("<weight>2</weight>", "<reservation/>")).warnings())
        .singleElement()
        .asString()
        .startsWith("file, line 3: reservation: Weft does not use this");
    assertThat(
            load(CAPACITY.replace(
                    "</configuration>",
                    "<property><name>yarn.scheduler.capacity.root.café.reservable</name><value>true</value></property></configuration>"))
                .warnings())
        .singleElement()
        .asString()
        .startsWith(
            "file, line 4: yarn.scheduler.capacity.root.café.reservable: Weft does not use this");
  }

  private static QueueFileReport load(String text) {
    return load(new QueueText("file", text, null, null));
  }

  private static QueueFileReport load(QueueText file) {
    return new SchedulerPlugins(ClusterDriver.PLUGINS, file.parse()).configured().report();
  }
}
