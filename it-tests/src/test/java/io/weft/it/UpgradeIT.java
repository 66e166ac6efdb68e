package io.weft.it;

import static io.weft.it.support.Api.field;
import static io.weft.it.support.Api.items;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.cluster.host.Disk;
import io.weft.it.ReleasedCluster.History;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.PlainTextScan;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Release;
import io.weft.it.support.Weft;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Upgrades a running cluster of release 0.1.0 by the steps in the changelog. The tests share that
 * one upgrade, and use only the command, the HTTP API and the documented files.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UpgradeIT {
  private static final List<String> LIVE_APPS =
      List.of("pipeline", "primes", "greetings", "keeper");
  private static final String AUDIT = "/audit?limit=1000";
  private static final String EVENTS = "/events?limit=1000";

  private final Weft weft = new Weft();

  /** What the release answered just before the upgrade, by route. */
  private final Map<String, JsonNode> answers = new HashMap<>();

  /** The routes whose answers the upgrade must not change. */
  private final List<String> settledRoutes = new ArrayList<>();

  private final Map<String, Map<String, Long>> pidsByApp = new HashMap<>();
  private ReleasedCluster cluster;
  private Api api;

  @BeforeAll
  void upgrade() throws IOException {
    cluster = new ReleasedCluster(weft, Release.first(weft));
    api = cluster.api;
    cluster.use();
    weft.run("cluster", "backup", "backup.zip");
    rememberAnswers();
    cluster.stop();
    assertThat(cluster.journalVersion()).isOne();
    assertThat(weft.path(ReleasedCluster.NODE + "/logs"))
        .isDirectoryContaining("glob:**/" + idOf("unwatched") + ".*.stdout");
    Files.copy(weft.path("rm/journal"), weft.path("rm/journal.old-1"));
    Files.copy(weft.path("backup.zip"), weft.path("rm/blobs/backup.draft"));
    assertThat(filesWithSecret("rm"))
        .containsExactly("rm/blobs/backup.draft", "rm/journal", "rm/journal.old-1");
    assertThat(filesWithSecret(ReleasedCluster.NODE)).singleElement().asString().endsWith("/boot");
    cluster.startUpgraded();
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  /** This test comes first, because the others let the live apps end. */
  @Test
  @Order(1)
  void theStateIsWholeAndTheContainersAreAdoptedAlsoAfterTheJournalIsRewritten()
      throws IOException {
    assertSettledAnswers(api);
    assertSameProcesses();
    assertThat(cluster.journalVersion()).isGreaterThan(1);

    cluster.daemons.restartManager();
    api.awaitNode(ReleasedCluster.NODE, "HEALTHY");

    assertSettledAnswers(api);
    assertSameProcesses();
  }

  @Test
  @Order(2)
  void theSecretsAreNowhereInPlainTextAndStillReachARerun() {
    Eventually.holds(
        () ->
            assertThat(Disk.list(weft.path(ReleasedCluster.NODE + "/work")))
                .noneMatch(folder -> Files.exists(folder.resolve("boot"))));

    String rerun = api.awaitEnd(weft.run("rerun", idOf("digest")).strip(), "FAILED");

    assertThat(weft.run("logs", rerun)).startsWith(SecretsIT.digestOf(cluster.secret));
    weft.run("cluster", "backup", "encrypted.zip");
    assertThat(List.of("rm", ReleasedCluster.NODE, "encrypted.zip"))
        .flatMap(this::filesWithSecret)
        .isEmpty();
  }

  @Test
  void tokensLogsAndOutputsAreAsTheyWere() {
    assertHistories(api);
    Eventually.holds(() -> assertThat(weft.run("token", "list")).contains("alice", "bob"));
  }

  @Test
  void theAppliedQueueFileCanBePrintedAndAppliedAgain() {
    String printed = weft.run("queues", "get");
    weft.write("printed.yaml", printed);
    weft.run("queues", "apply", "printed.yaml");

    assertThat(weft.run("queues", "get")).isEqualTo(printed).contains("etl", "40%");
  }

  @Test
  void auditLinesAndEventsAreStillListed() {
    for (String route : List.of(AUDIT, EVENTS)) {
      assertThat(items(api.get(route))).containsSequence(items(answers.get(route)));
    }
  }

  @Test
  void aPipelineGoesOnFromItsRunningTask() {
    weft.write("end-pipeline", "");

    String app = api.awaitEnd(idOf("pipeline"), "SUCCEEDED");

    assertThat(api.tasks(app)).as("no task ran twice").hasSize(3);
    assertThat(weft.run("logs", app)).isEqualTo("before\nafter\n");
    weft.run("fetch", app, "--to", "pipeline");
    assertThat(weft.path("pipeline/last/0/c")).hasBinaryContent(payloads("", 4));
  }

  @Test
  void aTaskThatEndedWhileTheDaemonsWereAwayKeepsItsLogAndItsOutput() {
    String app = api.awaitEnd(idOf("unwatched"), "SUCCEEDED");

    assertThat(field(api.tasks(app), "id")).containsExactlyElementsOf(oldContainers("unwatched"));
    assertThat(cluster.as(api, "logs", app).stdout()).hasBinaryContent(payloads("", 2));
    weft.run("fetch", app, "--to", "unwatched");
    assertThat(weft.path("unwatched/t/0/d")).hasBinaryContent(cluster.payload);
  }

  @Test
  void aRunningMasterHearsOfItsTasksAndAsksForTheNext() {
    weft.write("end-primes", "");

    String app = api.awaitEnd(idOf("primes"), "SUCCEEDED");

    assertThat(field(api.containers(app, "master"), "id"))
        .singleElement()
        .isIn(oldContainers("primes"));
    assertThat(api.tasks(app)).as("no task ran twice").hasSize(3);
    weft.run("fetch", app, "--to", "primes");
    assertThat(weft.path("primes/sum/0/total")).content().isEqualToIgnoringWhitespace("9592");
  }

  @Test
  void aVerticleKeepsItsSharedMapAndItsLock() {
    assertSharedMap(api);
    assertThat(api.request("keeper", "try0", "door")).isEqualTo("taken");
    assertThat(api.request("keeper", "try0", "window")).isEqualTo("held");
    assertThat(cluster.pids("keeper")).isEqualTo(pidsByApp.get("keeper"));
  }

  /** Without TLS, old instances cannot talk to new ones. {@link TlsUpgradeIT} has both together. */
  @Test
  void oldInstancesReachEachOtherAndSoDoThoseOfANewDeploy() {
    assertThat(api.request("greetings", "greet", "Carol")).isEqualTo("hi Carol, number 3");
    assertThat(greetThrough(gateway(), "Dave")).isEqualTo("hi Dave, number 4\n");

    weft.run("kill", "greetings");
    weft.run("submit", Weft.EXAMPLES.resolve("greetings.yaml").toString(), "--wait");

    assertThat(greetThrough(gateway(), "Erin")).isEqualTo("hi Erin, number 1\n");
  }

  @Test
  void theBackupRestoresIntoAnEmptyFolder() {
    int memberPort = Ports.free();
    String common =
        "cluster: %s-restored\nkeyFile: rm/cluster.key\n".formatted(cluster.daemons.name());
    weft.write(
        "restored.yaml",
        common
            + """
            dataDir: restored
            network: {httpPort: 0, busPort: 0, memberPort: %d}
            restartGrace: 0s
            massLossGrace: 0s
            nodeTimeout: 5s
            """
                .formatted(memberPort));
    weft.run("cluster", "restore", "backup.zip", "--config", "restored.yaml");
    Api restored = weft.apiOf(weft.start("start", "rm", "--config", "restored.yaml"), "restored");

    assertSettledAnswers(restored);
    assertHistories(restored);
    assertThat(filesWithSecret("restored")).isEmpty();

    // Only a verticle can read shared data, so the Keeper has to start again on another node.
    for (String app : List.of("pipeline", "unwatched", "primes", "greetings")) {
      assertThat(restored.send("POST", "/apps/" + app + "/kill", "").statusCode()).isEqualTo(200);
    }
    weft.write(
        "node2.yaml",
        common
            + Weft.AS_TESTER
            + "id: node2\ndataDir: node2\nresourceManagers: ['127.0.0.1:%d']"
                .formatted(memberPort));
    weft.stopContainersAfterwards(weft.path("node2"));
    weft.start("start", "nm", "--config", "node2.yaml").awaitReady();
    Eventually.holds(
        () -> assertThat(field(restored.ready("keeper"), "node")).containsExactly("node2"));
    assertSharedMap(restored);
  }

  private List<String> filesWithSecret(String path) {
    return PlainTextScan.filesWith(cluster.secret, weft.path(path));
  }

  private void rememberAnswers() {
    for (JsonNode app : api.get("/apps")) {
      String route = "/apps/" + app.required("id").asText();
      settledRoutes.add(route + "/spec");
      if (app.hasNonNull("finishedAtMillis")) {
        settledRoutes.addAll(List.of(route, route + "/outputs"));
      }
    }
    for (History history : cluster.histories) {
      assertThat(history.revoked().send("GET", "/apps", "").statusCode()).isEqualTo(401);
    }
    settledRoutes.forEach(route -> answers.put(route, api.get(route)));
    // An audit line is written just after its answer.
    Eventually.holds(
        () -> assertThat(field(items(api.get(AUDIT)), "status")).contains("201", "401"));
    List.of("/apps", AUDIT, EVENTS).forEach(route -> answers.put(route, api.get(route)));
    LIVE_APPS.forEach(app -> pidsByApp.put(app, cluster.pids(app)));
    pidsByApp.put("unwatched", cluster.pids("unwatched"));
    assertThat(LIVE_APPS).map(app -> pidsByApp.get(app).size()).containsExactly(1, 3, 3, 1);
  }

  /** An answer may gain fields, but must keep the value of each field that the release gave. */
  private void assertSettledAnswers(Api upgraded) {
    for (String route : settledRoutes) {
      assertThat(leaves("", upgraded.get(route)))
          .as(route)
          .containsAllEntriesOf(leaves("", answers.get(route)));
    }
    assertThat(items(upgraded.get("/queues")))
        .filteredOn(queue -> queue.required("name").asText().equals("root.etl"))
        .singleElement()
        .satisfies(etl -> assertThat(etl.required("weight").asDouble()).isEqualTo(3));
  }

  private void assertSameProcesses() {
    for (String app : LIVE_APPS) {
      assertThat(cluster.pids(app)).as(app).isEqualTo(pidsByApp.get(app));
      assertThat(pidsByApp.get(app).values()).as(app).allMatch(Processes::isRunning);
    }
  }

  private void assertHistories(Api upgraded) {
    for (History history : cluster.histories) {
      Api revoked = new Api(upgraded.url(), history.revoked().token());
      assertThat(revoked.send("GET", "/apps", "").statusCode()).isEqualTo(401);

      Api owner = new Api(upgraded.url(), history.valid().token());
      String user = owner.get("/ping").required("user").asText();
      assertThat(cluster.as(owner, "logs", history.job()).stdout())
          .hasBinaryContent(payloads(user + "\n", 1));
      Path fetched = weft.path(user + "-" + URI.create(upgraded.url()).getPort());
      cluster.as(owner, "fetch", history.job(), "--to", fetched.toString());
      assertThat(fetched.resolve("copy/0/out/payload")).hasBinaryContent(cluster.payload);
      assertThat(fetched.resolve("copy/0/out/program"))
          .isExecutable()
          .hasSameBinaryContentAs(Path.of("/bin/sh"));
    }
  }

  private void assertSharedMap(Api upgraded) {
    assertThat(upgraded.request("keeper", "get0", "key")).isEqualTo("{\"text\":\"kept\"}");
    assertThat(upgraded.request("keeper", "add0", "1")).isEqualTo("added");
    assertThat(upgraded.request("keeper", "get0", "sum")).isEqualTo("" + (cluster.sum + 1));
  }

  private String idOf(String name) {
    return items(answers.get("/apps")).stream()
        .filter(app -> app.required("name").asText().equals(name))
        .map(app -> app.required("id").asText())
        .findFirst()
        .orElseThrow();
  }

  private Iterable<String> oldContainers(String app) {
    return pidsByApp.get(app).keySet();
  }

  /** The text, and after it the payload so many times. */
  private byte[] payloads(String text, int times) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.writeBytes(text.getBytes(UTF_8));
    for (int time = 0; time < times; time++) {
      bytes.writeBytes(cluster.payload);
    }
    return bytes.toByteArray();
  }

  private JsonNode gateway() {
    return api.ready("greetings").stream()
        .filter(instance -> instance.at("/task/name").asText().equals("gateway"))
        .findFirst()
        .orElseThrow();
  }

  static String greetThrough(JsonNode gateway, String name) {
    URI url = URI.create("http://127.0.0.1:" + gateway.at("/ports/http").asInt() + "/" + name);
    try (InputStream reply = url.toURL().openStream()) {
      return new String(reply.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The numbers, texts and other single values in a JSON tree, by their paths. */
  private static Map<String, JsonNode> leaves(String path, JsonNode tree) {
    Map<String, JsonNode> leaves = new TreeMap<>();
    if (tree.isObject()) {
      tree.properties()
          .forEach(field -> leaves.putAll(leaves(path + "/" + field.getKey(), field.getValue())));
    } else if (tree.isArray()) {
      for (int index = 0; index < tree.size(); index++) {
        leaves.putAll(leaves(path + "/" + index, tree.get(index)));
      }
    } else {
      leaves.put(path, tree);
    }
    return leaves;
  }
}
