package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Keeper;
import io.weft.it.verticles.Worker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Takes a working cluster from feature level 1 to 2, one daemon at a time. A daemon with {@code
 * maxFeatureLevel: 1} stands for the older version, and its upgrade is a restart without that line.
 */
@Tag("slow")
class RollingUpgradeIT {
  private static final String OLD = "maxFeatureLevel: 1\n";
  private static final String[] NEEDS_LEVEL_2 = {
    "run",
    "--detach",
    "--name",
    "modern",
    "--retries",
    "1",
    "--retry-delay",
    "9s",
    "-n",
    "3",
    "--",
    "true"
  };

  private final Weft weft = new Weft();
  private final List<String> jobs = new ArrayList<>();
  private ReplicatedCluster cluster;

  @AfterEach
  void stop() throws IOException {
    try (weft) {
      Optional.ofNullable(cluster).ifPresent(ReplicatedCluster::close);
    }
  }

  @Test
  void daemonsAreUpgradedOneByOneUnderWorkAndNothingIsLost() {
    cluster = new ReplicatedCluster(weft, null, "witness", 2, OLD, OLD);
    weft.deploy("shop", Worker.class, "--bus shop --instances 2").exitsWith(0);
    weft.deploy("data", Keeper.class, "--bus shop").exitsWith(0);
    api().request("data", "put0", "kept");
    Traffic traffic = Traffic.start(weft, body -> api().request("load", "load", body));
    weft.run(
        "run", "--detach", "--name", "long", "-n", "2", "--", "sh", "-c", weft.awaitFile("go"));
    List<String> tasks = Api.field(api().awaitRunning("long", 2), "pid");
    List<String> instances = Api.field(api().ready("shop"), "pid");

    upgradeResourceManagers();
    upgradeNodes();

    weft.write("go", "");
    api().awaitEnd("long", "SUCCEEDED");
    assertThat(Api.field(api().tasks("long"), "pid")).isEqualTo(tasks);
    jobs.forEach(job -> api().awaitEnd(job, "SUCCEEDED"));
    assertThat(weft.path("ran")).content().hasLineCount(jobs.size() * 4);
    assertThat(Api.field(api().ready("shop"), "pid")).isEqualTo(instances);
    assertThat(api().request("data", "get0", "key")).contains("kept");
    traffic.assertNoneFailed();
    refuseToGoBack();
  }

  private void upgradeResourceManagers() {
    String active = cluster.awaitWhole();
    for (String member : cluster.managersBut(active)) {
      upgrade(member);
      weft.start(NEEDS_LEVEL_2)
          .refuses(1, "'retryDelay' needs feature level 2", "the cluster is at level 1");
    }
    assertThat(weft.start("run", "--", "cat").exitsWith(0).err())
        .contains("standard input is empty");
    assertThat(weft.run("cluster"))
        .contains("at feature level 1")
        .containsPattern(active + " +active .* " + Pattern.quote(version()) + " +1 ")
        .containsPattern("witness +witness .* " + Pattern.quote(version()) + " +2 ");

    upgrade(active);
    Eventually.holds(
        () -> assertThat(api().get("/cluster").get("featureLevel").asInt()).isEqualTo(2));
  }

  private void upgradeNodes() {
    assertThat(api().get("/events").findValuesAsText("message"))
        .contains("the feature level rose to 2");
    assertThat(weft.start("run", "--", "cat").exitsWith(0).err())
        .contains("standard input is empty");
    weft.run(NEEDS_LEVEL_2);
    Eventually.holds(
        () ->
            assertThat(weft.run("status", "modern"))
                .contains("waiting for a node at feature level 2"));

    upgrade("node1");
    api().awaitEnd("modern", "SUCCEEDED");
    assertThat(Api.field(api().tasks("modern"), "node")).containsExactly("node1", "node1", "node1");
    assertThat(api().get("/apps/modern/spec").findValue("retryDelay").asText()).isEqualTo("9s");
    assertThat(weft.run("nodes"))
        .containsPattern("node1 .* " + Pattern.quote(version()) + " +2 ")
        .containsPattern("node2 .* " + Pattern.quote(version()) + " +1 ");
    upgrade("node2");
  }

  private void refuseToGoBack() {
    String standby = cluster.managersBut(cluster.awaitWhole()).get(0);
    cluster.stop(List.of(standby));
    weft.write(cluster.config(standby), cluster.read(cluster.config(standby)) + OLD);
    cluster.start(standby).refuses(1, "the cluster is at feature level 2", "has only level 1");
  }

  /** A job is submitted just before each restart, so that some tasks start and end during it. */
  private void upgrade(String daemon) {
    jobs.add(
        api()
            .submit(
                "tasks: {a: {count: 4, cpus: 2, command: [sh, -c, 'echo >>\"$0\"', '%s']}}"
                    .formatted(weft.path("ran"))));
    cluster.stop(List.of(daemon));
    weft.write(cluster.config(daemon), cluster.read(cluster.config(daemon)).replace(OLD, ""));
    cluster.start(daemon).awaitReady();
    cluster.awaitWhole();
    cluster.nodes().forEach(node -> api().awaitNode(node, "HEALTHY"));
  }

  private Api api() {
    return cluster.api("rm1");
  }

  private static String version() {
    return System.getProperty("weft.version");
  }
}
