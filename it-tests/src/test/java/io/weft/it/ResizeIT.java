package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Ports;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Grows and shrinks a cluster of real daemons. */
@Tag("slow")
class ResizeIT {
  private static final String JOB = "tasks: {a: {command: 'true'}}";
  private static final List<String> ADDED = List.of("rm4", "rm5");

  @RegisterExtension final Weft weft = new Weft();

  private final AtomicBoolean submitting = new AtomicBoolean(true);

  @Test
  void threeGrowToFiveAndShrinkToThreeWhileJobsRunAndNothingIsLost() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      String first = cluster.awaitWhole();
      String down = cluster.managersBut(first).get(0);
      String kept = cluster.managersBut(first).get(1);
      Api api = cluster.api(kept);
      weft.write("words", "kept\n");
      String sleeper = weft.run("run", "--detach", "--file", "words", "--", "sleep", "600").strip();
      List<String> pids = Api.field(api.awaitRunning(sleeper, 1), "pid");
      CompletableFuture<List<String>> jobs = CompletableFuture.supplyAsync(() -> runJobs(api));

      writeSettingsOfAdded(cluster);
      ADDED.stream().map(cluster::start).toList().forEach(Running::awaitReady);
      awaitMembers(api, first, down, kept, "rm4", "rm5");

      assertThat(weft.start("cluster", "remove", first).exitsWith(0).err())
          .contains(first + " is removed", "four voters");
      awaitStandingAside(cluster.process(first), first);
      assertThat(weft.run("audit")).contains("DELETE /api/v1/cluster/members/" + first);
      cluster.crash(List.of(down));
      weft.run("cluster", "remove", down);
      weft.run("cluster", "failover");
      awaitStandingAside(cluster.start(down), down);
      awaitMembers(api, kept, "rm4", "rm5");

      submitting.set(false);
      assertThat(jobs.join()).hasSizeGreaterThan(3).doesNotHaveDuplicates();
      assertThat(api.get("/apps")).hasSize(jobs.join().size() + 1);
      assertThat(Api.field(api.awaitRunning(sleeper, 1), "pid")).isEqualTo(pids);
      ADDED.forEach(name -> assertThat(wordsOn(name)).exists());

      // The settings of this member list only itself and the two that are gone.
      cluster.stop(List.of(first, down, kept));
      cluster.start(kept).awaitReady();
      awaitMembers(api, kept, "rm4", "rm5");

      cluster.crash(ADDED);
      Eventually.holds(
          () -> assertThat(api.get("/cluster").get("obstacle").asText()).contains("no majority"));
      assertThat(weft.run("token", "create", "--user", "ann")).startsWith("eyJ");
    } finally {
      submitting.set(false);
    }
  }

  @Test
  void aRemovalThatWouldLoseUploadsOrLeaveOnlyAWitnessIsRefused() throws IOException {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "witness", 1, "")) {
      String active = cluster.awaitWhole();
      String standby = cluster.managersBut(active).get(0);
      weft.write("words", "kept\n");
      String sleeper = weft.run("run", "--detach", "--file", "words", "--", "sleep", "600").strip();
      cluster.api(active).awaitRunning(sleeper, 1);
      Eventually.holds(
          () -> cluster.managers().forEach(name -> assertThat(wordsOn(name)).exists()));
      cluster.crash(List.of(standby));
      for (String name : cluster.managersBut(standby)) {
        Files.delete(wordsOn(name));
      }

      weft.start("cluster", "remove", standby).refuses(1, "last copies of 1 upload", "--force");
      weft.run("cluster", "remove", standby, "--force");
      weft.start("cluster", "remove", active).refuses(1, "only witnesses");
      awaitMembers(cluster.api(active), active, "witness");
    }
  }

  private List<String> runJobs(Api api) {
    List<String> apps = new ArrayList<>();
    while (submitting.get()) {
      String app = api.submitUntilAnswered(JOB, "key" + apps.size());
      Eventually.holds(
          () -> assertThat(api.get("/apps/" + app).get("state").asText()).isEqualTo("SUCCEEDED"));
      apps.add(app);
    }
    return apps;
  }

  private void writeSettingsOfAdded(ReplicatedCluster cluster) {
    int port = Ports.freeRange(6);
    for (String name : ADDED) {
      ObjectNode settings = yaml(cluster.read(cluster.config("rm1")));
      int own = port + 3 * ADDED.indexOf(name);
      settings.put("id", name).put("dataDir", name);
      settings
          .withArrayProperty("resourceManagers")
          .add("127.0.0.1:" + (port + 2))
          .add("127.0.0.1:" + (port + 5));
      settings
          .withObjectProperty("network")
          .put("httpPort", own)
          .put("busPort", own + 1)
          .put("memberPort", own + 2);
      weft.write(cluster.config(name), settings.toString());
    }
  }

  private static void awaitMembers(Api api, String... names) {
    Eventually.holds(
        () -> {
          JsonNode report = api.get("/cluster");
          List<JsonNode> members = Api.items(report.get("resourceManagers"));
          assertThat(Api.field(members, "id")).as("%s", report).containsExactlyInAnyOrder(names);
          assertThat(Api.field(members, "role"))
              .as("%s", report)
              .contains("active")
              .doesNotContain("down");
        });
  }

  private static void awaitStandingAside(Running daemon, String name) {
    Eventually.holds(
        () -> assertThat(daemon.err()).contains(name + " was removed from the cluster"));
  }

  private Path wordsOn(String member) {
    byte[] sha256 = Digests.sha256().digest("kept\n".getBytes(UTF_8));
    return weft.path("home/" + member + "/blobs/" + HexFormat.of().formatHex(sha256));
  }

  private static ObjectNode yaml(String text) {
    try {
      return (ObjectNode) new YAMLMapper().readTree(text);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
