package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.protocol.Codec;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpecFormatTest {
  private static final String CLEAN =
      """
      name: café
      queue: etl
      priority: -3
      tasks:
        extract:
          command: [python3, extract.py]
          env: {MODE: fast}
          files: [extract.py]
          count: 100
          memory: 512MiB
          cpus: 0.5
          cpuCap: true
          resources: {gpu: 1}
          retries: 2
          timeout: 1h30m
        merge: {command: [cat], after: [extract]}
      """;

  @Test
  void readsEveryKeyAndFillsInTheDefaults() {
    Launch extract =
        Launch.of("python3", "extract.py")
            .withFiles(List.of(file("extract.py")))
            .withEnv(Map.of("MODE", "fast"))
            .withTimeout(Duration.ofMinutes(90))
            .withCpuCap(true);
    assertThat(read(CLEAN))
        .isEqualTo(
            AppSpec.ofTasks(
                    "café",
                    List.of(
                        TaskSpec.of(
                                "extract",
                                100,
                                Resources.of(512 * Sizes.MIB, 0.5).with("gpu", 1),
                                extract)
                            .withRetries(2),
                        TaskSpec.of("merge", 1, Resources.of(256 * Sizes.MIB, 1), Launch.of("cat"))
                            .withAfter("extract")))
                .withQueue("etl")
                .withPriority(-3));
  }

  @Test
  void readsWhatItWrites() {
    assertThat(read(Codec.encode(SpecFormat.write(read(CLEAN))))).isEqualTo(read(CLEAN));
  }

  @Test
  void aFileAsEditorsSaveItReadsLikeACleanOne() {
    List<byte[]> saved =
        List.of(
            ("\uFEFF" + CLEAN.replace("\n", "  \r\n")).getBytes(UTF_8),
            ("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE),
            CLEAN.getBytes(StandardCharsets.UTF_16),
            ("---\n" + CLEAN.replace("0.5", "5E-01") + "---\n").getBytes(UTF_8),
            CLEAN
                .replace("cpuCap: true", "CPU-cap: Yes")
                .replace("memory: 512MiB", "Memory : 0.5 gb")
                .getBytes(UTF_8),
            Codec.pretty(SpecFormat.write(read(CLEAN)))
                .replace("  ", "\t")
                .concat("\t// The end.")
                .getBytes(UTF_8));
    assertThat(saved).allSatisfy(bytes -> assertThat(read(bytes)).isEqualTo(read(CLEAN)));
  }

  @Test
  void argumentsThatLookLikeNumbersStayAsTyped() {
    assertThat(
            read("tasks: {a: {command: [echo, 010, 1.10, no, 1e3, 0x1F, 1_000]}}")
                .tasks()
                .get(0)
                .launch()
                .command())
        .containsExactly("echo", "010", "1.10", "no", "1e3", "0x1F", "1_000");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      memory: 512MiB   | mem: 1g           | line 10: tasks.extract.mem: unknown key; the nearest known key is 'memory'
      memory: 512MiB   | memory: lots      | line 10: tasks.extract.memory: 'lots' is not a size
      memory: 512MiB   | memory: 512       | line 5: tasks.extract: memory must be at least 4 MiB
      memory: 512MiB   | Count: 1          | line 10: tasks.extract.Count: 'count' appears twice
      count: 100       | count: 100001     | line 9: tasks.extract.count: expected a whole number from 1 to 100000
      count: 100       | count: [1]        | line 9: tasks.extract.count: expected one value, found a list
      retries: 2       | after: merge      | line 4: tasks: tasks wait for each other: extract after merge after extract
      after: [extract] | after: [load]     | line 4: tasks: 'merge' comes after 'load', but no task has that name
      command: [cat]   | command: cat file | line 16: tasks.merge.command: no shell is implied
      command: [cat]   | count: 1          | line 16: tasks.merge: 'command' is missing
      {MODE: fast}     | {A-B: c}          | line 5: tasks.extract: 'A-B' is not a variable's name
      {MODE: fast}     | */5 * * * *       | line 7: not valid YAML: a value that begins with * or @ needs quotes
      {MODE: fast}     | *shared           | line 7: tasks.extract.env: YAML aliases are not supported
      [extract.py]     | [a, a]            | line 5: tasks.extract: two files are named 'a'
      queue: etl       | version: 2        | line 2: version: expected a whole number from 1 to 1
      queue: etl       | ---               | line 3: a second document starts here
      """)
  void aMistakeIsNamedWithItsPlace(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(right, wrong)))
        .isInstanceOf(Refusal.class)
        .hasMessageStartingWith("job.yaml, " + message);
  }

  @Test
  void aFileThatCannotBeReadFaithfullyIsRefused() {
    assertThatThrownBy(() -> read(("\n" + CLEAN).getBytes(StandardCharsets.ISO_8859_1)))
        .hasMessageContaining("line 2: this is not UTF-8 text");
    assertThatThrownBy(() -> read("tasks:\n\ta: {}"))
        .hasMessageContaining("line 2: not valid YAML: this line has a tab");
    assertThatThrownBy(() -> read(CLEAN.replace("count: ", "count:\u00a0")))
        .hasMessageContaining("line 9: this line has a no-break space");
    assertThatThrownBy(() -> read(""))
        .hasMessageContaining("'tasks', 'services' or 'master' is missing");
  }

  @Test
  void inputPastALimitIsRefused() {
    assertThatThrownBy(() -> read(CLEAN + "#".repeat(Documents.MAX_BYTES)))
        .hasMessage("job.yaml: is over the limit of 1 MiB");
    assertThatThrownBy(() -> read("[".repeat(100_000)))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("nesting depth");
    assertThatThrownBy(() -> read(CLEAN.replace("fast", "x".repeat(130_000))))
        .hasMessageContaining("over the limit of 120 KiB");
  }

  @Test
  void anUploadsNameCannotLeaveTheWorkingDirectory() {
    String upload = "[{name: ../x, sha256: " + "a".repeat(64) + "}]";
    assertThatThrownBy(() -> read(CLEAN.replace("[extract.py]", upload)))
        .hasMessageContaining("inside the working directory, not '../x'");
  }

  private static AppSpec read(String text) {
    return read(text.getBytes(UTF_8));
  }

  private static AppSpec read(byte[] bytes) {
    return SpecFormat.read(Documents.parse("job.yaml", bytes), "job", SpecFormatTest::file);
  }

  private static FileRef file(String name) {
    return new FileRef(name, "0".repeat(64), false);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{failFast: yes, tasks: {a: {command: a, count: 4, outputs: [./out/], checkpoint: s, retries: 1, retryOn: [75, Timed_Out], speculate: true, maxParallel: 2}, b: {command: b, inputs: ['a/*/out/${WEFT_INDEX}'], each: items, placement: {avoid: n}}}}",
        "master: {jar: m.jar, verticle: a.B, libs: [l.jar], files: [f], config: {a: 1}, memory: 1g, startTimeout: 5s, external: true}"
      })
  void pipelinesAndMastersSurviveTheTripToTheCluster(String text) {
    AppSpec spec =
        SpecFormat.read(
            Documents.parse("job.yaml", text.getBytes(UTF_8)),
            "job",
            new SpecFormat.LocalFiles() {
              @Override
              public FileRef describe(String path) {
                return new FileRef(path, "0".repeat(64), false);
              }

              @Override
              public int countItems(String path) {
                return 3;
              }
            });

    assertThat(
            SpecFormat.readUploaded(
                Documents.parse("spec.json", Codec.encode(SpecFormat.write(spec)))))
        .isEqualTo(spec);
  }
}
