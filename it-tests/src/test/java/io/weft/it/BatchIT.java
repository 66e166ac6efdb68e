package io.weft.it;

import static io.weft.it.support.Api.field;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Pipelines and arrays. */
class BatchIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aPipelinePassesOutputsOnAndARerunRepeatsOnlyWhatFailed() throws IOException {
    weft.dev("--nodes", "2");
    weft.write("words.txt", "\uFEFFone\r\n\r\n two; echo injected \r\ntrès\r\n");
    weft.write(
        "job.yaml",
        """
        tasks:
          shout:
            command: [sh, -c, 'echo "$1" >>"$RUNS"; [ $WEFT_INDEX != 1 ] || [ -e "$MENDED" ] || exit 3; mkdir out; echo "$WEFT_ITEM!" >out/word', sh, "${WEFT_ITEM}"]
            env: {RUNS: %s, MENDED: %s}
            each: words.txt
            outputs: [out]
          twice:
            command: [sh, -c, 'cat inputs/shout/*/out/word inputs/shout/*/out/word >both']
            count: 3
            inputs: ["shout/${WEFT_INDEX}"]
            outputs: [both]
          join: {command: [sh, -c, 'cat inputs/twice/*/both >all'], inputs: [twice], outputs: [all]}
          alert:
            command: [sh, -c, 'echo "$WEFT_FAILED:" inputs/shout/* >alert']
            inputs: [shout]
            after: [join]
            when: failed
            outputs: [alert]
        """
            .formatted(weft.path("runs"), weft.path("mended")));

    assertThat(weft.start("submit", "job.yaml", "--wait").exitsWith(3).err())
        .contains(
            "shout[1] exited with code 3; 1 of 8 tasks failed and 4 never ran",
            "(item: two; echo injected)");
    assertThat(weft.run("status", "last", "--failed-items")).isEqualTo("two; echo injected\n");
    weft.run("fetch", "last", "alert", "--to", "first");
    assertThat(weft.path("first/alert/0/alert")).hasContent("shout: inputs/shout/0 inputs/shout/2");
    weft.write("mended", "");
    assertThat(weft.start("rerun", "last", "--failed", "--wait").exitsWith(0).err())
        .contains("app-2 repeats 1 of 3 tasks of shout: shout[1] (item: two; echo injected)");
    assertThat(weft.run("status", "last")).contains("5 of 5 done", "alert was skipped");
    weft.run("fetch", "last", "--to", "results");

    assertThat(Files.readAllLines(weft.path("runs")))
        .containsExactlyInAnyOrder("one", "two; echo injected", "très", "two; echo injected");
    assertThat(Files.readAllLines(weft.path("results/join/0/all")))
        .containsExactly(
            "one!", "one!", "two; echo injected!", "two; echo injected!", "très!", "très!");
    assertThat(weft.path("results/shout/0/out/word")).hasContent("one!");
    weft.start("rerun", "last", "--failed").refuses(1, "has succeeded");
    weft.start("fetch", "last", "shoot").refuses(1, "no task named 'shoot'", "shout, twice, join");
  }

  @Test
  void capsRetriesAndTheSummaryOfFailures() {
    Api api = weft.dev("--nodes", "2", "--cpus", "4");

    weft.run(
        "run",
        "-n",
        "6",
        "--max-parallel",
        "1",
        "--",
        "sh",
        "-c",
        "mkdir '%1$s' && sleep 0.1 && rmdir '%1$s'".formatted(weft.path("lock")));

    assertThat(
            weft.start(
                    "run", "-n", "50", "--max-parallel", "2", "--max-failures", "2", "--", "false")
                .exitsWith(1)
                .err())
        .contains("3 of 50 tasks failed and 47 were stopped or never ran")
        .containsPattern(
            "failed attempts in task: \\d exited(, using up to .* of 256 MiB)?; the first: ");

    weft.start(
            "run",
            "--retries",
            "5",
            "--retry-on",
            "timed-out,75",
            "--",
            "sh",
            "-c",
            "exit $((74 + WEFT_ATTEMPT))")
        .exitsWith(76);
    assertThat(field(api.tasks("last"), "node")).containsExactlyInAnyOrder("node1", "node2");

    weft.start("run", "--output", "result", "--", "true")
        .refuses(1, "exited with code 0, but left no result");
    weft.start("run", "--output", "link", "--", "ln", "-s", "job.yaml", "link").exitsWith(1);
    weft.start("run", "--output", "../x", "--", "true")
        .refuses(2, "must be a path inside the working directory");
  }

  @Test
  @Tag("slow")
  void aStragglersCopyWinsOnAnotherNode() {
    Api api = weft.dev("--nodes", "2", "--cpus", "4");

    weft.run(
        "run",
        "-n",
        "4",
        "--speculate",
        "--",
        "sh",
        "-c",
        "[ $WEFT_INDEX$WEFT_ATTEMPT != 31 ] || exec sleep 600");

    assertThat(field(api.tasks("last").subList(3, 5), "cause")).containsExactly("killed", "exited");
    assertThat(field(api.tasks("last").subList(3, 5), "node")).doesNotHaveDuplicates();
  }

  @Test
  @Tag("slow")
  void aPreemptedTaskGetsItsCheckpointBack() {
    weft.write("queues.yaml", "queues: {large: {guarantee: 100%}, small: {}}");
    weft.dev("--queues", "queues.yaml", "--cpus", "1");
    Running victim =
        weft.start(
            "run",
            "--queue",
            "small",
            "--checkpoint",
            "state",
            "--",
            "sh",
            "-c",
            "cat state 2>/dev/null && exit; trap 'echo halfway >state; exit' TERM; echo begun; sleep 600 & wait");
    Eventually.holds(() -> assertThat(victim.out()).isEqualTo("begun\n"));

    weft.run("run", "--queue", "large", "--", "true");

    assertThat(victim.exitsWith(0).out()).isEqualTo("begun\nhalfway\n");
  }

  @Test
  void anEmbeddedClusterLeavesItsOutputsBehind() {
    weft.run("run", "--output", "result", "--", "sh", "-c", "echo 42 >result");
    assertThat(weft.path("outputs/task/0/result")).hasContent("42");
  }

  @Test
  @Tag("soak")
  void tenThousandTasksSurviveTheirMasterAndATakeover() throws IOException {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      String active = cluster.awaitWhole();
      Api api = cluster.api(cluster.managersBut(active).get(0));
      String app =
          api.submit(
              "tasks: {t: {count: 10000, cpus: 0.5, command: [sh, -c, 'echo $WEFT_INDEX >>\""
                  + weft.path("ran")
                  + "\"']}}");

      awaitSucceeded(api, app, 3000);
      cluster.crash(List.of("node1"));
      cluster.start("node1").awaitReady();
      awaitSucceeded(api, app, 6000);
      cluster.crash(List.of(active));
      weft.start("wait", app).finish(Duration.ofMinutes(5)).exitsWith(0);

      List<JsonNode> containers = Api.items(weft.json("status", app, "--json").get("containers"));
      Map<Integer, List<String>> causes =
          containers.stream()
              .filter(each -> !each.get("task").isNull())
              .collect(
                  groupingBy(
                      each -> each.at("/task/index").asInt(),
                      mapping(each -> each.get("cause").asText(), toList())));
      Map<Integer, Long> runs =
          Files.readAllLines(weft.path("ran")).stream()
              .collect(groupingBy(Integer::valueOf, counting()));
      assertThat(field(containers, "role")).filteredOn("master"::equals).hasSize(2);
      assertThat(causes)
          .hasSize(10_000)
          .allSatisfy(
              (index, all) -> {
                assertThat(all).endsWith("exited").containsOnlyOnce("exited");
                assertThat(runs.get(index)).isBetween(1L, (long) all.size());
              });
    }
  }

  private static void awaitSucceeded(Api api, String app, int count) {
    Eventually.holds(
        Duration.ofMinutes(5),
        () ->
            assertThat(api.get("/apps").at("/0/tasks/succeeded").asInt())
                .as(app)
                .isGreaterThan(count));
  }
}
