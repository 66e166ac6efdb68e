package io.weft.it;

import static io.weft.it.support.Api.field;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Surroundings;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What a spec says reaches its tasks, and a job finishes through drains. All share two nodes. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JobsIT {
  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void start() {
    api = weft.dev("--nodes", "2", "--cpus", "4");
  }

  @AfterEach
  void clear() {
    api.killAll();
    List.of("node1", "node2").forEach(node -> api.send("POST", "/nodes/" + node + "/resume", ""));
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void itemsAndSecretsArriveUnchangedAndAFailedTaskIsNamedWithItsItem() {
    weft.env.put("MINE", "${odd} one");
    weft.write("specs/token", "from a file\n");
    weft.write("specs/items", "$(id)\n");
    weft.write(
        "specs/job.yaml",
        """
        tasks:
          t:
            command: [sh, -c, 'printf "%s|" "${WEFT_ITEM}" "$1" "$PART" "$A" "$B"; exit 3', sh, "--rate=${WEFT_ITEM}"]
            env: {PART: "${WEFT_INDEX} of ${WEFT_COUNT}"}
            secrets: {A: {env: MINE}, B: {file: token}}
            each: items
        """);

    Running job = weft.start("submit", "specs/job.yaml", "--wait").exitsWith(3);

    assertThat(job.err()).contains("t exited with code 3 (item: $(id))");
    assertThat(weft.run("logs", "last"))
        .contains("$(id)|--rate=$(id)|0 of 1|${odd} one|from a file|");
    assertThat(api.get("/apps").toString()).doesNotContain("$(id)");
  }

  @Test
  @Tag("slow")
  void anExtendedTaskOutlivesItsFirstLimit() {
    String app = api.submit("tasks: {t: {command: [sleep, 600], timeout: 3s}}");

    assertThat(api.send("POST", "/apps/" + app + "/extend", "by: 1s").statusCode()).isEqualTo(200);

    api.awaitEnd(app, "FAILED");
    assertThat(field(api.tasks(app), "message")).containsExactly("timed out after 4s");
    weft.start("extend", app, "1h").refuses(1, "has ended");
  }

  @Test
  void aSpecWithinItsLimitIsTakenThoughItGrowsOnItsWay() throws IOException {
    String group = "  g%d: {command: [echo, %s], after: [first]}\n";
    weft.write(
        "large.yaml",
        "tasks:\n  first: {command: ['false']}\n"
            + IntStream.range(1, 1000)
                .mapToObj(n -> group.formatted(n, "x".repeat(990)))
                .collect(Collectors.joining()));
    assertThat(weft.path("large.yaml").toFile().length()).isBetween(1_000_000L, 1L << 20);

    assertThat(weft.start("submit", "large.yaml", "--wait").exitsWith(1).err())
        .contains("999 never ran");
    try (Weft embedded = new Weft()) {
      String spec = weft.path("large.yaml").toString();
      assertThat(embedded.start("submit", spec, "--wait").exitsWith(1).err())
          .contains("999 never ran");
    }
  }

  @Test
  @Tag("slow")
  void aVerticleGetsTheDigitsThatWereTyped() {
    weft.deploy("digits", Surroundings.class, "--conf", "{version: 1.10}").exitsWith(0);

    assertThat(api.request("digits", "config", "version")).contains("1.10");
  }

  @Test
  @Tag("slow")
  void aGangThatLosesAMemberToADrainStartsAgainWhole() {
    String app =
        api.submit(
            "tasks: {g: {command: [sh, -c, '[ $WEFT_ATTEMPT = 2 ] || exec sleep 600'], count: 2, gang: true, placement: {spread: even}}}");
    api.awaitRunning(app, 2);

    weft.run("nodes", "drain", "node1", "--deadline", "1ms", "--wait");

    api.awaitEnd(app, "SUCCEEDED");
    assertThat(field(api.tasks(app), "cause"))
        .containsExactlyInAnyOrder("drained", "killed", "exited", "exited");
  }

  @Test
  @Tag("slow")
  void aPauseBeforeARetryOutlastsTheMaster() {
    String app =
        weft.run(
                "run",
                "--detach",
                "--retries",
                "1",
                "--retry-delay",
                "4s",
                "--",
                "sh",
                "-c",
                "[ $WEFT_ATTEMPT = 2 ]")
            .strip();
    Eventually.holds(
        () -> assertThat(api.get("/apps/" + app + "/why").toString()).contains("retry-delay"));

    String node = api.containers(app, "master").get(0).get("node").asText();
    api.send("POST", "/nodes/" + node + "/drain", "");

    api.awaitEnd(app, "SUCCEEDED");
    List<JsonNode> attempts = api.tasks(app);
    assertThat(api.containers(app, "master")).hasSize(2);
    assertThat(
            attempts.get(1).get("grantedAtMillis").asLong()
                - attempts.get(0).get("endedAtMillis").asLong())
        .isGreaterThanOrEqualTo(4000);
  }

  @Test
  @Tag("slow")
  void aDrainWaitsForTheJobWhoseSharedFolderTheNodeKeeps() {
    String app =
        api.submit(
            """
        tasks:
          map: {command: [touch, parts/0], nodeServices: {share: parts}, placement: {nodes: [node1]}}
          reduce: {command: [sh, -c, '%s'], after: [map], placement: {nodes: [node2]}}
        """
                .formatted(weft.awaitFile("reduced")));
    Eventually.holds(
        () -> assertThat(field(api.tasks(app), "node")).containsExactly("node1", "node2"));

    Running drain = weft.start("nodes", "drain", "node1", "--wait");

    Eventually.holds(() -> assertThat(drain.err()).contains("still keeps data for " + app));
    Eventually.holds(() -> assertThat(api.node("node1").get("containers").asInt()).isZero());
    assertThat(api.node("node1").get("state").asText()).isEqualTo("DRAINING");
    assertThat(drain.process().isAlive()).isTrue();
    weft.write("reduced", "");
    assertThat(drain.exitsWith(0).err()).contains("node1 is drained").doesNotContain("would lose");
  }
}
