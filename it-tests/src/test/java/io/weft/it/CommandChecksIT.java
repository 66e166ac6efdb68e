package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Checks by command, on a node that can be restarted. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("slow")
class CommandChecksIT {
  private static final String PASSWORD = "open-sesame-4711";

  private final Weft weft = new Weft();
  private HandMadeCluster cluster;
  private Running node;
  private Api api;

  @BeforeAll
  void startCluster() {
    Needs.linux();
    cluster = new HandMadeCluster(weft, "");
    api = cluster.api();
    node = cluster.startNode("one", "");
  }

  @AfterEach
  void emptyCluster() {
    api.killAll();
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void aCheckSharesItsContainersSurroundingsAlsoAfterARestartOfTheNode() throws IOException {
    weft.write("facts", "id; pwd; cat /proc/self/cgroup; env | sort\n");
    submit(
            "same",
            """
        files: [facts]
        ports: [pg]
        command: [sh, -c, 'sh facts > own; exec sleep 600']
        check:
          every: 100ms
          failures: 1
          command:
            - sh
            - -c
            - 'sh facts | diff own - && test "$0 $1" = "$WEFT_PORT_PG $PASSWORD" && echo >> runs && ! cat stop 2>/dev/null'
            - ${WEFT_PORT_PG}
            - %s
        """
                .formatted(PASSWORD))
        .exitsWith(0);
    JsonNode instance = api.ready("same").get(0);
    Path work = Path.of("/proc", instance.get("pid").asText(), "cwd").toRealPath();

    Processes.crash(api.node("one").get("pid").asLong());
    node.finish();
    node = cluster.startNode("one", "");
    long runs = Files.size(work.resolve("runs"));
    Eventually.holds(() -> assertThat(Files.size(work.resolve("runs"))).isGreaterThan(runs + 2));
    assertThat(Api.field(api.ready("same"), "id")).containsExactly(instance.get("id").asText());
    try (Stream<Path> files = Files.walk(weft.path(""))) {
      assertThat(files.filter(file -> file.endsWith("container.json")))
          .isNotEmpty()
          .allSatisfy(record -> assertThat(record).content().doesNotContain(PASSWORD));
    }

    Files.writeString(work.resolve("stop.new"), "no login\nwith " + PASSWORD + "\n");
    Files.move(work.resolve("stop.new"), work.resolve("stop"));
    Eventually.holds(
        () ->
            assertThat(api.tasks("same").get(0).toString())
                .contains(
                    "failed its check 1 times in a row: sh exited with code 1: no login with <hidden>"));
  }

  @Test
  void aCheckThatHangsIsKilledWithAllThatItStarted() {
    submit(
            "hangs",
            """
        command: [sleep, '600']
        check:
          timeout: 300ms
          command:
            - sh
            - -c
            - 'test -e ran && exit; touch ran; (setsid sleep 601 &); sleep 602 & sleep 603'
        """)
        .exitsWith(0);

    assertThat(ProcessHandle.allProcesses().map(process -> process.info().commandLine().orElse("")))
        .anyMatch(line -> line.endsWith("sleep 600"))
        .noneMatch(line -> line.matches(".*/sleep 60[123]"));
  }

  @Test
  void aSlowStartIsCheckedAtAFallingRateAndItsFailureSaysWhy() {
    Running slow =
        submit(
            "slow",
            """
        command: [sleep, '600']
        startTimeout: 2s
        check: {command: [sh, -c, 'echo >> runs; echo run $(wc -l < runs); kill 0']}
        """);

    assertThat(slow.exitsWith(1).err())
        .containsPattern("not ready within 2s: sh exited with code 143: run [1-4]\\b");
  }

  @Test
  void aContainerThatExitsDuringItsCheckIsJudgedByItsOwnCode() {
    Running ends =
        submit(
            "ends",
            """
        command: [sh, -c, 'until test -e checking; do sleep 0.05; done; exit 7']
        check: {timeout: 10m, command: [sh, -c, 'touch checking; sleep 604']}
        """);

    assertThat(ends.exitsWith(1).err()).contains("exited with code 7");
    assertThat(ProcessHandle.allProcesses().map(process -> process.info().commandLine().orElse("")))
        .noneMatch(line -> line.endsWith("/sleep 604"));
  }

  private Running submit(String name, String keys) {
    String spec =
        "services:\n  it:\n"
            + ("memory: 64MiB\nsecrets: {PASSWORD: {file: password}}\n" + keys).indent(4);
    weft.write("password", PASSWORD);
    return weft.start("submit", "--wait", weft.write(name + ".yaml", spec).toString());
  }
}
