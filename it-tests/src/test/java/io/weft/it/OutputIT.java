package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Sizes;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What tasks print reaches {@code run} and {@code logs}, through a log that keeps only 2 MiB. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class OutputIT {
  private static final int LINES = 4_000_000;

  private final Weft weft = new Weft();
  private HandMadeCluster cluster;
  private Running node;

  @BeforeAll
  void start() {
    cluster = new HandMadeCluster(weft, "");
    startNode();
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void eachTaskWaitsForAStalledReaderThroughRestartsAndGoesOnOnceItsReaderIsGone() {
    String count = "seq " + LINES;
    Running stalled =
        weft.startBehind(
            List.of(
                "bash",
                "-o",
                "pipefail",
                "-c",
                "\"$@\" | { " + weft.awaitFile("read") + "; cat; }",
                "-"),
            "run",
            "--name",
            "stalled",
            "-n",
            "2",
            "--",
            "sh",
            "-c",
            count + " | sed s/^/$WEFT_INDEX:/");
    Running killed =
        weft.start(
            "run", "--name", "killed", "--", "sh", "-c", weft.awaitFile("print") + "; " + count);
    awaitPrinted("stalled", 2);
    cluster.api().awaitRunning("killed", 1);
    killed.signal("STOP");
    weft.write("print", "");
    awaitPrinted("killed", 1);

    Processes.crash(node.process().pid());
    cluster.restartManager();
    startNode();
    killed.signal("KILL");
    cluster.api().awaitEnd("killed", "SUCCEEDED");

    assertThat(cluster.api().tasks("stalled"))
        .allSatisfy(task -> assertThat(printed(task)).isLessThan(16 * Sizes.MIB));
    weft.write("read", "");
    String out = stalled.exitsWith(0).out();
    for (String task : List.of("0:", "1:")) {
      assertThat(
              out.lines()
                  .filter(line -> line.startsWith(task))
                  .mapToInt(line -> Integer.parseInt(line.substring(task.length())))
                  .toArray())
          .isEqualTo(IntStream.rangeClosed(1, LINES).toArray());
    }
  }

  @Test
  void oneTasksBytesArriveUnchanged() throws IOException {
    byte[] noise = new byte[30 << 20];
    new Random(1).nextBytes(noise);
    noise[noise.length - 1] = 0;
    Path file = Files.write(weft.path("noise"), noise);

    Running run = weft.start("run", "--", "cat", file.toString()).exitsWith(0);

    assertThat(Files.mismatch(run.stdout(), file)).isEqualTo(-1);
  }

  @Test
  void linesThatAreLongerThanAnyBufferAreNotMixed() {
    String half = "head -c 6000000 /dev/zero | tr '\\0' $WEFT_INDEX; ";
    String meet =
        "touch \""
            + weft.path("half-$WEFT_INDEX")
            + "\"; "
            + weft.awaitFile("half-$((1 - WEFT_INDEX))");

    String out = weft.run("run", "-n", "2", "--", "sh", "-c", half + half + meet + "; " + half);

    assertThat(out.lines().map(line -> line.length() + " of " + line.chars().distinct().count()))
        .containsExactly("18000000 of 1", "18000000 of 1");
  }

  @Test
  void aFollowerThatMissesOutputSaysSoAndFails() {
    String script = "echo begun; " + weft.awaitFile("burst") + "; seq " + LINES;
    String app = weft.run("run", "--detach", "--", "sh", "-c", script).strip();
    Running logs = weft.start("logs", "-f", app);
    Eventually.holds(() -> assertThat(logs.out()).isEqualTo("begun\n"));

    logs.signal("STOP");
    weft.write("burst", "");
    cluster.api().awaitEnd(app, "SUCCEEDED");
    Eventually.holds(() -> assertThat(weft.start("logs", app).finish().err()).contains("rotated"));
    logs.signal("CONT");

    assertThat(logs.exitsWith(1).err()).contains("were rotated away");
    Running tail = weft.start("logs", app, "--tail", "1").exitsWith(0);
    assertThat(tail.out() + tail.err()).isEqualTo(LINES + "\n");
    assertThat(weft.start("logs", app, "--tail", "" + LINES).exitsWith(0).err())
        .contains("rotated");
  }

  @Test
  void aTailReadsLittleOfItsLogOnTheNodeAndInTheArchive() throws IOException {
    Needs.linux();
    String script = "seq 250000; printf end; " + weft.awaitFile("tailed");
    String app = weft.run("run", "--detach", "--", "sh", "-c", script).strip();
    String log =
        "/apps/%s/containers/%s/logs/stdout"
            .formatted(app, cluster.api().awaitRunning(app, 1).get(0).get("id").asText());
    Eventually.holds(
        () -> assertThat(weft.run("logs", app, "--tail", "2")).isEqualTo("250000\nend"));

    assertTailIsCheap(log, node.process().pid());
    weft.write("tailed", "");
    Eventually.holds(
        () -> assertThat(weft.path("a/logs")).isDirectoryNotContaining("glob:**/" + app + ".*"));
    assertTailIsCheap(log, cluster.api().get("/cluster").at("/resourceManagers/0/pid").asLong());
    assertThat(cluster.api().send("GET", log + "?tail=1&offset=5", "").statusCode()).isEqualTo(400);
  }

  @Test
  void logsComeByGroupIndexAndAttemptAndCanBeNarrowed() {
    String app =
        cluster
            .api()
            .submit(
                """
            tasks:
              load:
                command: [sh, -c, 'printf "head\\n$WEFT_INDEX.$WEFT_ATTEMPT"; [ $WEFT_INDEX$WEFT_ATTEMPT != 01 ]']
                count: 12
                cpus: 0.1
                retries: 1
              clean: {command: [echo, done], after: [load]}
            """);
    cluster.api().awaitEnd(app, "SUCCEEDED");

    assertThat(weft.run("logs", app, "--tail", "1", "--prefix").lines())
        .hasSize(14)
        .startsWith("load[0] | 0.1", "load[0] | 0.2", "load[1] | 1.1", "load[2] | 2.1")
        .endsWith("load[11] | 11.1", "clean | done");
    assertThat(weft.run("logs", app, "--task", "load[10]")).isEqualTo("head\n10.1");
    assertThat(weft.run("logs", app, cluster.api().tasks(app).get(13).get("id").asText(), "-f"))
        .isEqualTo("done\n");
    weft.start("logs", app, "lod/1").refuses(2, "clean, load (load[0] to load[11])");
  }

  @Test
  void aServiceIsFollowedThroughScalingAndUpdatesWithEachLineOnce() {
    String spec =
        """
        name: talker
        services:
          web:
            command: [sh, -c, 'trap "echo bye $WEFT_CONTAINER_ID; exit" TERM; echo v%d; echo hi $WEFT_CONTAINER_ID; sleep 600 & wait']
            instances: %d
            settle: 200ms
            probation: 0s
        """;
    for (int version = 1; version <= 2; version++) {
      weft.run(
          "submit", "--wait", weft.write("talker.yaml", spec.formatted(version, 1)).toString());
    }
    String second = cluster.api().awaitRunning("talker", 1).get(0).get("id").asText();
    Running logs = weft.start("logs", "talker", "-f", "--tail", "1");
    Eventually.holds(() -> assertThat(logs.out()).isEqualTo("hi " + second + "\n"));

    weft.run("submit", "--wait", weft.write("talker.yaml", spec.formatted(3, 2)).toString());
    weft.run("kill", "talker");

    List<String> expected = new ArrayList<>(List.of("v3", "v3"));
    Api.field(cluster.api().tasks("talker"), "id").stream()
        .skip(1)
        .forEach(id -> expected.addAll(List.of("hi " + id, "bye " + id)));
    assertThat(logs.exitsWith(0).out().lines()).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aFollowerOfASilentLogEndsQuietlyWithItsReader() {
    String app =
        cluster.api().submit("tasks: {a: {command: [sh, -c, 'echo only; exec sleep 600']}}");
    List<String> intoHead = List.of("bash", "-o", "pipefail", "-c", "\"$@\" | head -n 1", "-");

    Running pipeline = weft.startBehind(intoHead, "logs", "-f", app).exitsWith(141);

    assertThat(pipeline.out() + pipeline.err()).isEqualTo("only\n");
    cluster.api().send("POST", "/apps/" + app + "/kill", "");
  }

  /** The least of several reads counts, since a daemon also loads classes and does other work. */
  private void assertTailIsCheap(String log, long daemon) throws IOException {
    long least = Long.MAX_VALUE;
    for (int read = 0; read < 5; read++) {
      long before = bytesReadBy(daemon);
      assertThat(cluster.api().send("GET", log + "?tail=2", "").body()).isEqualTo("250000\nend");
      least = Math.min(least, bytesReadBy(daemon) - before);
    }
    long before = bytesReadBy(daemon);
    int whole = cluster.api().send("GET", log, "").body().length();

    assertThat(bytesReadBy(daemon) - before).isGreaterThanOrEqualTo(whole);
    assertThat(least).isLessThan(whole / 50);
  }

  private static long bytesReadBy(long pid) throws IOException {
    return Long.parseLong(
        Files.readAllLines(Path.of("/proc/" + pid + "/io")).get(0).substring("rchar: ".length()));
  }

  private void startNode() {
    node = cluster.startNode("a", "memory: 4GiB\ncpus: 8\ncontainers: {maxLog: 2MiB}");
    node.awaitReady();
  }

  private void awaitPrinted(String app, int tasks) {
    Eventually.holds(
        () ->
            assertThat(cluster.api().tasks(app))
                .hasSize(tasks)
                .allMatch(task -> printed(task) >= 8 * Sizes.MIB));
  }

  private static long printed(JsonNode task) {
    return task.at("/usage/stdoutBytes").asLong();
  }
}
