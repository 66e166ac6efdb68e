package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Seeded;
import io.weft.it.support.Weft;
import io.weft.protocol.logs.LogBundle;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Nodes that fall ill, are killed or leave, under running work. */
@Tag("faults")
class NodeCareIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aSickNodeLosesItsWorkAndOneThatCannotLaunchIsSetAsideAtNoCostInRetries() throws IOException {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Api api = cluster.api();
    Path script =
        weft.write(
            "check.sh",
            "#!/bin/sh\ntest ! -e '" + weft.path("sick") + "' || echo ERROR the fan has stopped\n");
    script.toFile().setExecutable(true);
    Running other = cluster.startNode("b", "cpus: 1");
    cluster
        .startNode("a", "cpus: 8\nhealth: {script: check.sh, every: 100ms, whenUnhealthy: evict}")
        .awaitReady();
    other.awaitReady();

    String app =
        weft.run(
                "run",
                "--detach",
                "--prefer-node",
                "a",
                "--",
                "sh",
                "-c",
                "test $WEFT_NODE = b || sleep 600")
            .strip();
    api.awaitRunning(app, 1);
    weft.write("sick", "");
    api.awaitEnd(app, "SUCCEEDED");
    assertThat(Api.field(api.tasks(app), "cause")).containsExactly("drained", "exited");
    assertThat(weft.run("nodes"))
        .contains("UNHEALTHY", "a: its health script fails: ERROR the fan has stopped");
    Files.delete(weft.path("sick"));
    api.awaitNode("a", "HEALTHY");

    weft.start("run", "-n", "30", "--", "no-such-program").exitsWith(127);
    assertThat(api.get("/events").toString()).doesNotContain("set-aside");

    Disk.deleteTree(weft.path("a/containers"));
    weft.write("a/containers", "in the way");
    weft.run("run", "-n", "20", "--", "true");
    assertThat(api.awaitNode("a", "SET_ASIDE").get("reason").asText())
        .contains("launches keep failing", "a/containers");
    Files.delete(weft.path("a/containers"));
    assertThat(weft.start("nodes", "resume", "a").exitsWith(0).err()).contains("a is HEALTHY");
  }

  @Test
  void aNodeManagerThatIsKilledAmongLaunchesAndCleanUpsLeavesNothingAndRunsNothingTwice()
      throws IOException {
    Needs.linux();
    Random random = Seeded.random("killing a NodeManager");
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 60s");
    String settings = "cpus: 16\ndevices: {gpu: 16}";
    Running node = cluster.startNode("a", settings);
    node.awaitReady();
    Path runs = weft.write("runs", "");
    String app =
        weft.run(
                "run",
                "--detach",
                "-n",
                "600",
                "--resource",
                "gpu=1",
                "--file",
                "rm.yaml",
                "--env",
                "RUNS=" + runs,
                "--",
                "sh",
                "-c",
                "mkdir \"$RUNS$CUDA_VISIBLE_DEVICES\" || exit; sleep 600 & echo $WEFT_INDEX | tee -a \"$RUNS\"; rmdir \"$RUNS$CUDA_VISIBLE_DEVICES\"")
            .strip();

    for (int kill = 0; kill < 4; kill++) {
      int after = Math.min(600, Files.readAllLines(runs).size() + 10 + random.nextInt(60));
      Eventually.holds(
          () -> assertThat(Files.readAllLines(runs)).hasSizeGreaterThanOrEqualTo(after));
      Processes.crash(node.process().pid());
      node = cluster.startNode("a", settings);
      node.awaitReady();
    }

    weft.run("wait", app);
    assertThat(Files.readAllLines(runs)).hasSize(600).doesNotHaveDuplicates();
    Eventually.holds(
        () ->
            assertThat(Stream.of("a/containers", "a/logs").map(weft::path))
                .allSatisfy(folder -> assertThat(folder).isEmptyDirectory()));
    // A health check writes a file here, and removes it again.
    Eventually.holds(
        () -> assertThat(weft.path("a/work").toFile().list()).containsExactly("service-share"));
    assertThat(Processes.workingIn(weft.path("a"))).isEmpty();
    assertThat(Processes.cgroupsOf(cluster.name()))
        .allSatisfy(group -> assertThat(group.toFile().listFiles(File::isDirectory)).isEmpty());
    assertThat(weft.run("logs", app).lines()).hasSameElementsAs(Files.readAllLines(runs));
  }

  /**
   * A process in a frozen group of cgroup v1 takes no signal, like one that waits for a dead disk.
   */
  @Test
  @Tag("slow")
  void aContainerThatNoKillEndsShowsAsStuckAndKeepsItsRoomWhileOtherWorkGoesOn()
      throws IOException {
    Api api = weft.dev("--cpus", "2");
    Needs.that(
        api.node("node1").get("isolation").asText().equals("cgroup v1"),
        "needs the freezer of cgroup v1");
    String app = weft.run("run", "--detach", "--", "sleep", "600").strip();
    JsonNode task = api.awaitRunning(app, 1).get(0);
    Path own =
        Path.of(
            Api.parse(
                    Files.readString(
                        weft.path(
                            "home/dev/node1/containers/"
                                + task.get("id").asText()
                                + "/container.json")))
                .at("/cgroups/freezer")
                .asText());
    Path ice = Files.createDirectory(own.resolve("ice"));
    Files.writeString(ice.resolve("cgroup.procs"), task.get("pid").asText());
    Files.writeString(ice.resolve("freezer.state"), "FROZEN");
    try {
      assertThat(weft.start("kill", app).exitsWith(0).err())
          .contains("is stuck on node1", "SIGKILL does not end the process " + task.get("pid"));
      assertThat(weft.run("status", app)).contains("STUCK");
      weft.run("run", "-n", "3", "--", "true");
      assertThat(api.node("node1").at("/allocated/milliCpus").asInt()).isEqualTo(1000);
    } finally {
      Files.writeString(ice.resolve("freezer.state"), "THAWED");
    }
    Eventually.holds(
        () -> assertThat(api.node("node1").at("/allocated/milliCpus").asInt()).isZero());
  }

  @Test
  void aLogIsRotatedWhileItGrowsAndTheAnswerSaysWhenRetentionHasRemovedIt() {
    Needs.program("fallocate");
    HandMadeCluster cluster = new HandMadeCluster(weft, "maxLogs: 2MiB");
    cluster.startNode("a", "containers: {maxLog: 2MiB}").awaitReady();
    String app =
        weft.run("run", "--detach", "--", "sh", "-c", "seq 5000000; " + weft.awaitFile("go"))
            .strip();
    Eventually.holds(
        () ->
            assertThat(weft.run("logs", app))
                .endsWith("\n5000000\n")
                .hasSizeBetween(1 << 20, 2 << 20));

    Running logs = weft.start("logs", app).exitsWith(0);
    assertThat(logs.err()).contains("of the stdout of task were rotated away");
    assertThat(logs.out()).doesNotContain("\0");
    Eventually.holds(
        () ->
            assertThat(
                    Long.parseLong(
                        weft.exec("du", "-sk", "a/logs").exitsWith(0).out().split("\t")[0]))
                .isLessThan(2100));

    weft.write("go", "");
    Eventually.holds(() -> assertThat(weft.path("a/logs")).isEmptyDirectory());
    assertThat(weft.run("logs", app)).isEqualTo(logs.out());
    weft.run("run", "--", "head", "-c", "1500000", "/dev/zero");
    Eventually.holds(
        () ->
            assertThat(weft.start("logs", app).finish().err())
                .containsPattern("were removed by 20.*Z, since the cluster keeps 2 MiB"));
  }

  @Test
  void aDrainAndTheDrainedNodesLogsSurviveATakeover() throws IOException {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "witness", 1, "")) {
      String active = cluster.awaitWhole();
      Api api = cluster.api("witness");
      String array =
          api.awaitEnd(
              api.submit(
                  "tasks: {a: {command: [sh, -c, 'sleep 0.1; echo $WEFT_INDEX'], count: 100}}"),
              "SUCCEEDED");
      String app =
          weft.run(
                  "run",
                  "--detach",
                  "--",
                  "sh",
                  "-c",
                  "test $WEFT_NODE = node1 || exit 0; trap 'echo bye; exit 0' TERM; echo up; while :; do sleep 1; done")
              .strip();
      Eventually.holds(() -> assertThat(weft.run("logs", app)).isEqualTo("up\n"));
      weft.run("nodes", "drain", "node1", "--deadline", "1s", "--wait");
      Eventually.holds(() -> assertThat(weft.path("home/node1/logs")).isEmptyDirectory());
      Eventually.holds(
          () -> assertThat(logsInOneBundle(weft.path("home/" + active + "/blobs"))).isEqualTo(100));

      cluster.crash(List.of(active, "node1"));
      cluster.awaitActive(cluster.managersBut(active));
      weft.write(
          "home/node2.yaml",
          Files.readString(weft.path(cluster.config("node1"))).replace("node1", "node2"));
      weft.stopContainersAfterwards(weft.path("home/node2"));
      cluster.start("node2");

      weft.run("wait", app);
      assertThat(Api.field(api.tasks(app), "cause")).containsExactly("drained", "exited");
      assertThat(api.node("node1").get("state").asText()).isEqualTo("DRAINED");
      assertThat(weft.run("logs", app)).contains("up\n", "bye\n");
      assertThat(weft.run("logs", array)).hasLineCount(100);
      assertThat(weft.start("audit").exitsWith(0).err())
          .contains("the lines of " + active + " are missing");
    }
  }

  private static int logsInOneBundle(Path blobs) throws IOException {
    int most = 0;
    for (Path blob : Disk.list(blobs)) {
      most =
          blob.toString().endsWith(".draft") ? most : Math.max(most, LogBundle.list(blob).size());
    }
    return most;
  }
}
