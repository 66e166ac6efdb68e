package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Pids;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Daemons are killed with SIGKILL under running work. */
class CrashIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  @Tag("faults")
  void theTasksOfANodeThatStaysDownFinishElsewhere() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 4s");
    List<Running> nodes =
        List.of(cluster.startNode("a", "cpus: 2"), cluster.startNode("b", "cpus: 2"));
    nodes.forEach(Running::awaitReady);
    Running run =
        weft.start(
            "run",
            "-n",
            "4",
            "--",
            "sh",
            "-c",
            weft.awaitFile("go") + "; echo $WEFT_INDEX on $WEFT_NODE");
    Eventually.holds(() -> assertThat(cluster.api().get("/apps")).hasSize(1));
    cluster.api().awaitRunning("last", 4);
    assertThat(Api.field(cluster.api().containers("last", "master"), "node")).containsExactly("a");

    Processes.crash(nodes.get(0).process().pid());
    weft.write("go", "");

    assertThat(run.exitsWith(0).out().lines())
        .containsExactlyInAnyOrder("0 on b", "1 on b", "2 on b", "3 on b");
    assertThat(Api.field(cluster.api().tasks("last"), "cause"))
        .filteredOn("node-lost"::equals)
        .hasSize(2);
    assertThat(cluster.api().node("a").get("state").asText()).isEqualTo("LOST");
  }

  @Test
  void aRestartedResourceManagerHasEveryAcknowledgedAppAndDisturbsNoContainer() {
    Api api = weft.dev("--nodes", "2", "--processes", "--cpus", "4");
    Running run =
        weft.start(
            "run",
            "--name",
            "steady",
            "-n",
            "3",
            "--",
            "sh",
            "-c",
            "echo begun; " + weft.awaitFile("go$WEFT_INDEX") + "; echo done");
    Eventually.holds(() -> assertThat(run.out()).hasLineCount(3));
    List<String> pids = Api.field(api.awaitRunning("steady", 3), "pid");
    JsonNode manager = api.get("/cluster").at("/resourceManagers/0");
    Map<String, String> acknowledged = new ConcurrentHashMap<>();
    CompletableFuture<?> submitting =
        CompletableFuture.runAsync(
            () -> {
              for (int n = 0; ; n++) {
                acknowledged.put(
                    "key" + n,
                    api.submit("tasks: {a: {command: 'true'}}", "Idempotency-Key", "key" + n));
              }
            });
    Eventually.holds(() -> assertThat(acknowledged).hasSizeGreaterThan(20));

    Processes.crash(manager.get("pid").asLong());
    assertThatThrownBy(submitting::join).hasCauseInstanceOf(UncheckedIOException.class);
    weft.write("go0", "");
    weft.start("start", "rm", "--config", manager.get("config").asText()).awaitReady();

    assertThat(Api.field(Api.items(api.get("/apps")), "id")).containsAll(acknowledged.values());
    acknowledged.forEach(
        (key, id) ->
            assertThat(api.submit("tasks: {a: {command: 'true'}}", "Idempotency-Key", key))
                .isEqualTo(id));
    assertThat(Api.field(api.awaitRunning("steady", 2), "pid")).isEqualTo(pids.subList(1, 3));
    weft.write("go1", "");
    weft.write("go2", "");
    assertThat(run.exitsWith(0).out()).isEqualTo("begun\n".repeat(3) + "done\n".repeat(3));
    assertThat(Api.field(api.tasks("steady"), "pid")).isEqualTo(pids);
    Eventually.holds(
        () ->
            assertThat(Api.field(Api.items(api.get("/apps")), "state")).containsOnly("SUCCEEDED"));
  }

  @Test
  @Tag("faults")
  void theNextMasterTakesOverFourLiveWorkersAndLearnsOfTheExitThatItMissed() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 4s");
    Api api = cluster.api();
    Running mastersNode = cluster.startNode("a", "");
    Stream.of(mastersNode, cluster.startNode("b", "cpus: 5\nresources: {gpu: 5}"))
        .forEach(Running::awaitReady);
    String app =
        weft.run(
                "run",
                "--detach",
                "-n",
                "5",
                "--resource",
                "gpu=1",
                "--",
                "sh",
                "-c",
                weft.awaitFile("go$WEFT_INDEX"))
            .strip();
    List<String> pids = Api.field(api.awaitRunning(app, 5), "pid");

    Processes.crash(mastersNode.process().pid());
    weft.write("go0", "");

    Eventually.holds(
        () ->
            assertThat(Api.field(api.containers(app, "master"), "state"))
                .containsExactly("ENDED", "RUNNING"));
    assertThat(Api.field(api.awaitRunning(app, 4), "pid")).isEqualTo(pids.subList(1, 5));
    IntStream.range(1, 5).forEach(index -> weft.write("go" + index, ""));
    weft.run("wait", app);
    assertThat(Api.field(api.tasks(app), "pid")).isEqualTo(pids);
  }

  @Test
  @Tag("faults")
  void aResourceManagerThatWasPausedForLongerThanTheNodeTimeoutLosesNoNode() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 4s");
    Api api = cluster.api();
    Running node = cluster.startNode("a", "");
    node.awaitReady();
    String app = weft.run("run", "--detach", "--", "sh", "-c", weft.awaitFile("go")).strip();
    List<String> pids = Api.field(api.awaitRunning(app, 1), "pid");
    long manager = api.get("/cluster").at("/resourceManagers/0/pid").asLong();

    Processes.signal(manager, "STOP");
    try {
      // A node says so after three unanswered heartbeats, which take 4.5 s.
      Eventually.holds(() -> assertThat(node.err()).contains("has no ResourceManager"));
    } finally {
      Processes.signal(manager, "CONT");
    }
    weft.write("go", "");

    weft.run("wait", app);
    assertThat(Api.field(api.tasks(app), "pid")).isEqualTo(pids);
  }

  @Test
  @Tag("faults")
  void aNodeThatWasToldToStopMayStayAwayForLongerThanTheNodeTimeout() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 4s\nrestartGrace: 5m");
    Api api = cluster.api();
    Running stopped = cluster.startNode("a", "");
    stopped.awaitReady();
    String app = api.submit("tasks: {a: {command: [sleep, 600]}}");
    List<String> pids = Api.field(api.awaitRunning(app, 1), "pid");

    stopped.signal("TERM").exitsWith(0);
    Eventually.lasts(
        Duration.ofSeconds(5),
        () -> assertThat(api.node("a").get("state").asText()).isEqualTo("RECONNECTING"));
    cluster.startNode("a", "").awaitReady();

    assertThat(Api.field(api.tasks(app), "pid")).isEqualTo(pids);
    assertThat(pids).allMatch(pid -> Processes.isRunning(Long.parseLong(pid)));
  }

  @ParameterizedTest(name = "cgroups: {0}")
  @ValueSource(booleans = {true, false})
  void aRestartedNodeAdoptsItsTasksAndAKillReachesADetachedGrandchild(boolean cgroups)
      throws IOException {
    Needs.linux();
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 60s");
    Api api = cluster.api();
    String settings = "cpus: 2\ncontainers: {stopGrace: 2s, cgroups: " + cgroups + "}";
    Running node = cluster.startNode("a", settings);
    node.awaitReady();
    if (cgroups) {
      Needs.cgroups(api.node("a"));
    }
    weft.write(
        "daemonize.sh",
        "(setsid sh -c 'trap \"\" TERM; echo %s >\"$0\"; exec sleep 600' \"$1\" &); exec sleep 600"
            .formatted(Pids.OWN));
    String parent =
        weft.run(
                "run",
                "--detach",
                "--file",
                "daemonize.sh",
                "--",
                "sh",
                "daemonize.sh",
                weft.path("pid").toString())
            .strip();
    String quitter =
        weft.run("run", "--detach", "--", "sh", "-c", weft.awaitFile("quit") + "; echo bye; exit 7")
            .strip();
    long parentPid = api.awaitRunning(parent, 1).get(0).get("pid").asLong();
    long quitterPid = api.awaitRunning(quitter, 1).get(0).get("pid").asLong();
    Eventually.holds(() -> assertThat(weft.path("pid")).isNotEmptyFile());
    long grandchild = Pids.onHost(Files.readString(weft.path("pid")));

    Processes.crash(node.process().pid());
    weft.write("quit", "");
    Eventually.holds(() -> assertThat(Processes.isRunning(quitterPid)).isFalse());
    cluster.startNode("a", settings).awaitReady();

    weft.start("wait", quitter).refuses(7, "exited with code 7");
    assertThat(weft.run("logs", quitter)).isEqualTo("bye\n");
    assertThat(api.awaitRunning(parent, 1).get(0).get("pid").asLong()).isEqualTo(parentPid);
    assertThat(List.of(parentPid, grandchild)).allMatch(Processes::isRunning);

    api.send("POST", "/apps/" + parent + "/kill", "");

    Eventually.holds(
        () -> assertThat(api.node("a").at("/allocated/memoryBytes").asLong()).isZero());
    // The grandchild outlasts SIGTERM, so room that was freed early would be seen here.
    assertThat(List.of(parentPid, grandchild)).noneMatch(Processes::isRunning);
    assertThat(Api.field(api.tasks(parent), "cause")).containsExactly("killed");
  }
}
