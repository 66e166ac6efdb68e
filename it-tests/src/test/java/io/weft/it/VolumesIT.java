package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.FileOwners;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Volumes, fixed ports and per-node services, as a user meets them. */
@Tag("slow")
class VolumesIT {
  /** Each start adds its version to a file, and fails at once if another writer has the lock. */
  private static final String WRITER =
      """
      name: shop
      services:
        db:
          command:
            - sh
            - -c
            - 'cd "$WEFT_VOLUME_DATA"; exec 9>lock; flock -n 9 || exit 9; echo $TAG >>starts; %s'
          env: {TAG: %s}
          volumes: [data]
          memory: 32m
          cpus: 0.1
          settle: 0s
          probation: 500ms
      """;

  private static final String VOLUME = "shop.db.0.data";

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aVolumeKeepsItsDataUntilItIsDeleted() throws IOException {
    Api api = weft.dev("--nodes", "2");
    deployWriter("one", "exec sleep 600").exitsWith(0);
    JsonNode volume = weft.json("volumes", "--json").get(0);
    String node = volume.get("node").asText();
    Path data = weft.path("home/dev/" + node + "/volumes/" + volume.get("id").asText() + "/data");
    assertThat(volume.get("name").asText()).isEqualTo(VOLUME);
    assertThat(Files.getPosixFilePermissions(data))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));

    deployWriter("two", "exec sleep 600").exitsWith(0);
    assertThat(deployWriter("bad", "exit 3").exitsWith(1).err()).contains("is back at version 2");
    weft.start("volumes", "delete", VOLUME, "--force").refuses(1, "is in use");
    weft.run("kill", "shop");
    deployWriter("three", "exec sleep 600").exitsWith(0);
    awaitStarts(data, "one two bad two three");
    Eventually.holds(() -> assertThat(api.get("/volumes").at("/0/bytes").asLong()).isPositive());

    assertThat(weft.start("nodes", "drain", node, "--wait", "--deadline", "1s").exitsWith(0).err())
        .contains(VOLUME + " hold the drain up");
    Eventually.holds(
        () -> assertThat(weft.run("why", "shop")).contains(VOLUME + " is on " + node, "resume"));
    weft.start("volumes", "delete", VOLUME).refuses(1, "--force");

    Path elsewhere = Files.move(data, weft.path("elsewhere"));
    weft.run("nodes", "resume", node);
    Eventually.holds(() -> assertThat(weft.run("status", "shop")).contains(VOLUME + " is missing"));
    assertThat(data).doesNotExist();
    Files.move(elsewhere, data);
    awaitStarts(data, "one two bad two three three");

    weft.run("kill", "shop");
    Eventually.holds(() -> assertThat(weft.run("volumes")).contains("IDLE"));
    weft.run("volumes", "delete", VOLUME);
    assertThat(weft.json("volumes", "--json")).isEmpty();
    Eventually.holds(() -> assertThat(data.getParent().getParent()).isEmptyDirectory());
  }

  @Test
  void aFixedPortIsHeldByOneInstanceOfAHostThroughAnUpdate() throws IOException {
    weft.dev("--nodes", "2");
    int port = Ports.free();
    try (ServerSocket stranger = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      assertThat(
              submit("first", "ports: {http: " + stranger.getLocalPort() + "}", "one")
                  .exitsWith(1)
                  .err())
          .contains("fixed port " + port + " is not free");
    }
    submit("first", "ports: {http: " + port + "}", "one").exitsWith(0);

    Running second = submit("second", "ports: {http: " + port + "}", "one");
    Eventually.holds(
        () -> assertThat(weft.start("why", "second").finish().out()).contains("has port " + port));
    submit("first", "ports: {http: " + port + "}", "two").exitsWith(0);
    assertThat(second.process().isAlive()).isTrue();
    assertThat(weft.run("logs", "first")).contains("two " + port);

    weft.run("kill", "first");
    second.exitsWith(0);
  }

  @Test
  void aPerNodeServiceFollowsItsNodes() {
    Api api = weft.dev("--nodes", "3");
    String keys = "instances: per-node, volumes: [data]";
    submit("agent", keys, "one").exitsWith(0);
    submit("agent", keys, "two").exitsWith(0);
    assertThat(Api.field(api.ready("agent"), "node"))
        .containsExactlyInAnyOrder("node1", "node2", "node3");
    weft.start("scale", "agent", "2").refuses(1, "one instance on each node");
    List<String> before = Api.field(api.ready("agent"), "id");

    weft.run("nodes", "drain", "node2", "--wait");
    assertThat(Api.field(api.ready("agent"), "id")).hasSize(2).isSubsetOf(before);
    assertThat(api.get("/apps/agent").at("/rollout/services/0/instances").asInt()).isEqualTo(2);

    weft.run("nodes", "resume", "node2");
    Eventually.holds(() -> assertThat(api.ready("agent")).hasSize(3));
    assertThat(Api.field(api.ready("agent"), "id")).filteredOn(before::contains).hasSize(2);
    assertThat(weft.json("volumes", "--json")).hasSize(3);
  }

  @Test
  void aVolumeIsItsUsersOwnAndOutlastsItsNodeManager() throws IOException {
    Needs.that(FileOwners.isRoot(), "needs root, to run containers as other users");
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Api api = cluster.api();
    Running node = startNode(cluster);
    Api ann = memberOfTeam(api, "ann");
    ann.submit(WRITER.formatted("exec sleep 600", "one"));
    Eventually.holds(() -> assertThat(api.ready("app-1")).hasSize(1));
    Path data =
        weft.path("a/volumes/" + ann.get("/volumes").at("/0/id").asText() + "/data").toRealPath();
    awaitStarts(data, "one");
    assertThat(FileOwners.uidOf(data)).isNotZero();
    assertThat(api.as("bob").get("/volumes")).isEmpty();
    assertThat(api.as("bob").send("DELETE", "/volumes/" + VOLUME, "").statusCode()).isEqualTo(404);

    Processes.crash(node.process().pid());
    node = startNode(cluster);
    Api cy = memberOfTeam(api, "cy");
    assertThat(cy.get("/volumes")).isEmpty();
    ann.submit(WRITER.formatted("exec sleep 600", "two") + "group: team");
    awaitStarts(data, "one two");
    assertThat(cy.get("/volumes")).hasSize(1);

    ann.killOwn();
    Eventually.holds(
        () -> assertThat(ann.get("/volumes").at("/0/state").asText()).isEqualTo("IDLE"));
    node.signal("TERM").finish();
    assertThat(weft.start("volumes", "delete", VOLUME).exitsWith(0).err())
        .contains("when a returns");
    assertThat(data).exists();
    startNode(cluster);
    Eventually.holds(() -> assertThat(data.getParent().getParent()).isEmptyDirectory());
  }

  private Api memberOfTeam(Api api, String user) {
    return new Api(
        api.url(), weft.run("token", "create", "--user", user, "--group", "team").strip());
  }

  private static Running startNode(HandMadeCluster cluster) {
    Running node = cluster.startNode("a", "users: {runAs: submitter}");
    node.awaitReady();
    return node;
  }

  private Running deployWriter(String tag, String then) {
    weft.write("shop.yaml", WRITER.formatted(then, tag));
    return weft.start("submit", "shop.yaml", "--wait");
  }

  private Running submit(String app, String keys, String tag) {
    weft.write(
        app + ".yaml",
        """
        name: %s
        services:
          web: {command: [sh, -c, 'echo %s $WEFT_PORT_HTTP; exec sleep 600'], memory: 32m, cpus: 0.1,
                settle: 0s, probation: 100ms, %s}
        """
            .formatted(app, tag, keys));
    return weft.start("submit", app + ".yaml", "--wait");
  }

  private static void awaitStarts(Path data, String tags) {
    Eventually.holds(
        () ->
            assertThat(String.join(" ", Files.readAllLines(data.resolve("starts"))))
                .isEqualTo(tags));
  }
}
