package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * One cluster of three ResourceManagers, whose active one fails in several ways. Each test leaves
 * it whole.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TakeoverIT {
  private static final String TRUE = "tasks: {a: {command: 'true'}}";

  private final Weft weft = new Weft();
  private ReplicatedCluster cluster;
  private String active;
  private List<String> standbys;

  @BeforeAll
  void start() {
    cluster = new ReplicatedCluster(weft, null, "rm3", 1, "");
  }

  @BeforeEach
  void findActive() {
    weft.env.remove("WEFT_URL");
    active = cluster.awaitWhole();
    standbys = cluster.managersBut(active);
  }

  @AfterEach
  void restartActive() {
    if (!cluster.process(active).process().isAlive()) {
      cluster.start(active);
    }
  }

  @AfterAll
  void stop() throws IOException {
    try (weft) {
      Optional.ofNullable(cluster).ifPresent(ReplicatedCluster::close);
    }
  }

  @Test
  void commandsThatKnowOnlyTheActiveOneCarryOnWhenItIsKilled() {
    weft.env.put("WEFT_URL", cluster.api(active).url());
    weft.write("words", "shipped\n");
    Running run =
        weft.start(
            "run",
            "--name",
            "steady",
            "--file",
            "words",
            "-n",
            "5",
            "--",
            "sh",
            "-c",
            "echo begun; " + weft.awaitFile("go") + "; cat words");
    Eventually.holds(() -> assertThat(run.out()).hasLineCount(4));
    Running logs = weft.start("logs", "steady", "-f");
    Eventually.holds(() -> assertThat(logs.out()).hasLineCount(4));
    Api standby = cluster.api(standbys.get(0));
    List<String> pids = Api.field(standby.awaitRunning("steady", 4), "pid");

    cluster.crash(List.of(active));
    cluster.awaitActive(standbys);
    weft.write("go", "");

    for (Running command : List.of(run, logs)) {
      assertThat(command.exitsWith(0).out().lines().sorted().collect(joining(" ")))
          .isEqualTo(("begun ".repeat(5) + "shipped ".repeat(5)).strip());
    }
    assertThat(Api.field(standby.tasks("steady"), "pid")).hasSize(5).containsAll(pids);
    assertThat(standby.containers("steady", "master")).hasSize(1);
    assertThat(standby.get("/cluster").get("obstacle").asText())
        .isEqualTo(active + " does not answer");
  }

  /** The submit that waits in the frozen one's socket is the first thing that it sees on waking. */
  @Test
  @Tag("faults")
  void aFrozenOneThatWakesAfterATakeoverDecidesNothing() {
    Api old = cluster.api(active);
    Api standby = cluster.api(standbys.get(0));
    long oldEpoch = old.get("/cluster").get("epoch").asLong();
    weft.env.put("WEFT_URL", old.url() + "," + standby.url());
    String sleepers;
    CompletableFuture<HttpResponse<String>> stale;
    cluster.process(active).signal("STOP");
    try {
      stale =
          CompletableFuture.supplyAsync(
              () -> old.send("POST", "/apps", "name: stale\n" + TRUE, "Idempotency-Key", "stale"));
      sleepers = weft.run("run", "--detach", "-n", "4", "--", "sleep", "600").strip();
      standby.awaitRunning(sleepers, 4);
    } finally {
      cluster.process(active).signal("CONT");
    }

    assertThat(stale.join().statusCode()).isIn(201, 503);
    List<String> ids =
        List.of(
            old.submitUntilAnswered("name: stale\n" + TRUE, "stale"),
            old.submitUntilAnswered(TRUE, "old"),
            standby.submitUntilAnswered(TRUE, "new"));
    assertThat(cluster.awaitWhole()).isNotEqualTo(active);
    assertThat(Api.field(Api.items(old.get("/apps")), "name")).containsOnlyOnce("stale");
    assertThat(ids).doesNotHaveDuplicates().doesNotContain(sleepers);
    if (stale.join().statusCode() == 201) {
      assertThat(Api.parse(stale.join().body()).get("id").asText()).isEqualTo(ids.get(0));
    }
    assertThat(old.node("node1").at("/allocated/milliCpus").asLong()).isEqualTo(4000);
    weft.run("kill", sleepers);
    for (String id : ids) {
      Eventually.holds(
          () -> assertThat(old.get("/apps/" + id).get("state").asText()).isEqualTo("SUCCEEDED"));
      assertThat(Api.field(old.tasks(id), "id"))
          .singleElement()
          .asString()
          .doesNotStartWith("c-" + oldEpoch + "-");
    }
  }

  @Test
  void aForwardedSubmitWhoseReplyIsLostIsMadeOnceAcrossAFailover() throws IOException {
    Api standby = cluster.api(standbys.get(0));
    String spec = "name: unheard\n" + TRUE;
    try (Socket deaf =
        new Socket(InetAddress.getLoopbackAddress(), URI.create(standby.url()).getPort())) {
      deaf.getOutputStream()
          .write(
              "POST /api/v1/apps HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nIdempotency-Key: k\r\nContent-Length: %d\r\n\r\n%s"
                  .formatted(standby.token(), spec.length(), spec)
                  .getBytes(UTF_8));
      Eventually.holds(() -> standby.get("/apps/unheard"));
    }
    String id = standby.get("/apps/unheard").get("id").asText();

    assertThat(weft.start("cluster", "failover", "--to", standbys.get(1)).exitsWith(0).err())
        .contains(standbys.get(1) + " is active at epoch");

    assertThat(cluster.managers())
        .allSatisfy(
            name -> assertThat(cluster.api(name).submitUntilAnswered(spec, "k")).isEqualTo(id));
    assertThat(Api.field(Api.items(standby.get("/apps")), "name")).containsOnlyOnce("unheard");
    assertThat(standby.send("POST", "/apps", TRUE, "Idempotency-Key", "k").statusCode())
        .isEqualTo(409);
  }

  @Test
  @Tag("faults")
  void aStandbyPassesOnUploadsAndTheirRefusals() throws IOException {
    weft.env.put("WEFT_URL", cluster.api(standbys.get(0)).url());
    Files.write(weft.path("large"), new byte[20 << 20]);
    try (RandomAccessFile sparse = new RandomAccessFile(weft.path("huge").toFile(), "rw")) {
      sparse.setLength((1L << 30) + 1);
    }

    assertThat(weft.run("run", "--file", "large", "--", "wc", "-c", "large"))
        .startsWith("" + (20 << 20));
    weft.start("run", "--file", "huge", "--", "true").refuses(2, "over the limit of 1 GiB");
  }

  @Test
  @Tag("faults")
  void withoutAMajorityContainersRunOnAndWritesAreRefusedWithTheReason() {
    Api alone = cluster.api(active);
    String app = alone.submit("tasks: {a: {command: [sleep, 600]}}");
    long pid = alone.awaitRunning(app, 1).get(0).get("pid").asLong();

    standbys.forEach(name -> cluster.process(name).signal("STOP"));
    try {
      Eventually.holds(
          () ->
              assertThat(alone.send("POST", "/apps/" + app + "/scale", "{instances: 1}").body())
                  .contains("no majority", standbys.get(0) + " does not answer"));
      assertThat(alone.send("POST", "/apps", TRUE).statusCode()).isEqualTo(503);
      assertThat(weft.run("cluster")).contains("none is active: no majority");
    } finally {
      standbys.forEach(name -> cluster.process(name).signal("CONT"));
    }

    cluster.awaitHealthyNodes(cluster.awaitWhole());
    assertThat(alone.awaitRunning(app, 1).get(0).get("pid").asLong()).isEqualTo(pid);
    alone.killAll();
  }

  @Test
  void aScheduleFiresEachTimeOnceThroughATakeoverAndKeepsItsFile() {
    weft.write("tick.sh", "echo \"$WEFT_SCHEDULED_TIME\" >>'" + weft.path("ticks") + "'");
    weft.write(
        "tick.yaml",
        "{schedule: {cron: '@every 1s', overlap: allow}, tasks: {t: {command: [sh, tick.sh], files: [tick.sh], cpus: 0.1}}}");
    Path ticks = weft.write("ticks", "");
    assertThat(weft.start("submit", "tick.yaml").exitsWith(0).err())
        .contains("its next runs are due at");
    Eventually.holds(() -> assertThat(ticks).isNotEmptyFile());

    cluster.crash(List.of(active));
    cluster.awaitActive(standbys);
    Instant takenOver = Instant.now();
    Eventually.holds(
        () ->
            assertThat(Files.readAllLines(ticks))
                .anyMatch(due -> OffsetDateTime.parse(due).toInstant().isAfter(takenOver)));
    weft.run("schedules", "delete", "tick");

    assertThat(ticks).content().satisfies(text -> assertThat(text.lines()).doesNotHaveDuplicates());
    assertThat(weft.json("schedules", "--json")).isEmpty();
  }
}
