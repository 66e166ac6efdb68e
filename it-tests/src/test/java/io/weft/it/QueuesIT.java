package io.weft.it;

import static io.weft.it.support.Api.field;
import static io.weft.it.support.Api.items;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Jars;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Queues on a running cluster. */
class QueuesIT {
  private static final int GRACE_SECONDS = 2;

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aGuaranteeIsTakenBackAndTheVictimsResumeWithoutARetry() throws IOException {
    Api api = eightyTwenty();
    String small = fill(api);

    String large = claim(api);
    assertThat(items(weft.json("why", small, "--json")))
        .hasSize(8)
        .allSatisfy(
            reason ->
                assertThat(reason.get("message").asText()).contains("its fair share is 512 MiB"));
    weft.run("kill", large);
    weft.write("finish", "");
    weft.start("wait", small).exitsWith(0);

    List<JsonNode> preempted =
        api.tasks(small).stream()
            .filter(task -> task.get("cause").asText().equals("preempted"))
            .toList();
    assertThat(preempted).hasSize(8);
    assertThat(Disk.list(weft.path("resumed")))
        .hasSize(8)
        .allSatisfy(
            file ->
                assertThat(file)
                    .hasSameTextualContentAs(weft.path("saved").resolve(file.getFileName()))
                    .isNotEmptyFile());
  }

  @Test
  @Tag("benchmark")
  void theTimeBeyondTheGrace() {
    Api api = eightyTwenty();
    double[] millis = new double[9];
    for (int round = 0; round < millis.length; round++) {
      fill(api);
      millis[round] = Timing.millis(() -> claim(api)) - 1000 * GRACE_SECONDS;
      api.killAll();
    }
    System.out.printf(
        Locale.ROOT,
        "from a submit until it runs its 80%%: the grace and %.0f ms, at worst %.0f ms%n",
        Timing.median(millis),
        Arrays.stream(millis).max().orElseThrow());
  }

  @Test
  @Tag("faults")
  void anAppliedFileMovesAndPrioritiesOutliveATakeover() {
    Api api = weft.dev("--rms", "3", "--memory", "1GiB", "--cpus", "8");
    weft.write(
        "queues.yaml",
        "scheduler: capacity\nqueues:\n  narrow: {maximum: 256MiB}\n  wide: {maximum: 768MiB}\n");
    weft.write("bad.yaml", "queues:\n  wide: {maximum: lots}\n");
    weft.run("queues", "apply", "queues.yaml");
    weft.start("queues", "apply", "bad.yaml").refuses(2, "bad.yaml, line 2", "lots");
    weft.start("run", "--queue", "narow", "--", "true")
        .refuses(2, "narow", "root.narrow, root.wide");
    String app =
        weft.run("run", "--detach", "--queue", "narrow", "-n", "4", "--", "sleep", "600").strip();
    api.awaitRunning(app, 1);
    assertThat(weft.run("why", app))
        .contains("waits for 3 containers", "root.narrow holds 256 MiB");

    weft.run("move", app, "wide");
    weft.run("priority", app, "7");
    weft.run("cluster", "failover");

    Eventually.holds(
        () ->
            assertThat(weft.run("why", app))
                .contains("waits for 1 container", "root.wide holds 768 MiB"));
    assertThat(weft.json("status", app, "--json").get("priority").asInt()).isEqualTo(7);
    assertThat(field(items(weft.json("queues", "--json")), "name"))
        .containsExactly("root", "root.narrow", "root.wide");
  }

  /** Only the JDK's compiler and the distribution's API go into it. */
  @Test
  void aThirdPartysPluginIsDroppedIn() throws IOException {

    String classPath =
        Jars.libraries("(weft-api|jspecify).*").stream().map(Path::toString).collect(joining(":"));
    Jars.installExamplePlugin(weft, Weft.PROJECT, classPath);
    weft.write("queues.yaml", "scheduler: shortest-first\nlargestContainer: 512MiB\n");

    Api api = weft.dev("--queues", "queues.yaml", "--cpus", "1");
    weft.start("run", "--memory", "1g", "--", "true").refuses(2, "a container has at most 512 MiB");
    String longer =
        api.submit(
            "tasks: {t: {count: 9, command: [sh, -c, '"
                + weft.awaitFile("go-$WEFT_INDEX")
                + "']}}");
    api.awaitRunning(longer, 1);
    String shorter = api.submit("tasks: {t: {command: ['true']}}");
    Eventually.holds(
        () -> assertThat(api.get("/apps/" + shorter).at("/tasks/waiting").asInt()).isOne());
    weft.write("go-0", "");

    weft.start("wait", shorter).exitsWith(0);
  }

  @Test
  void theSampleFilesAreValid() throws IOException {
    assertThat(Disk.list(Weft.PROJECT.resolve("config/queues")))
        .hasSize(2)
        .allSatisfy(
            file ->
                assertThat(weft.start("queues", "check", file.toString()).exitsWith(0).err())
                    .isEmpty());
  }

  private Api eightyTwenty() {
    weft.write(
        "queues.yaml",
        "preemption: {grace: %ds}\nqueues: {large: {guarantee: 80%%}, small: {guarantee: 20%%}}"
            .formatted(GRACE_SECONDS));
    return weft.dev(
        "--queues", "queues.yaml", "--nodes", "2", "--memory", "1280MiB", "--cpus", "5");
  }

  /**
   * Each task counts, and saves its count when it is told to stop. Then half of them exit with 0,
   * and the others wait to be killed.
   */
  private String fill(Api api) {
    Path script =
        weft.write(
            "count.sh",
            """
        cd "$(dirname "$0")"
        mkdir -p saved resumed counting
        count=1
        if [ "$WEFT_ATTEMPT" -gt 1 ]; then
          count=$(cat "saved/$WEFT_INDEX")
          echo "$count" >"resumed/$WEFT_INDEX"
        fi
        trap 'echo $count >"saved/$WEFT_INDEX"; [ $((WEFT_INDEX % 2)) = 0 ] && exit 0' TERM
        touch "counting/$WEFT_CONTAINER_ID"
        until [ -e finish ]; do count=$((count + 1)); sleep 0.2; done
        """);
    String app =
        api.submit("{queue: small, tasks: {t: {count: 10, command: [sh, '" + script + "']}}}");
    for (String container : field(api.awaitRunning(app, 10), "id")) {
      Eventually.holds(() -> assertThat(weft.path("counting/" + container)).exists());
    }
    return app;
  }

  private static String claim(Api api) {
    String app = api.submit("{queue: large, tasks: {t: {count: 10, command: [sleep, '600']}}}");
    api.awaitRunning(app, 8);
    return app;
  }
}
