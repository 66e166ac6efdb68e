package io.weft.it;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Release;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Keeper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;

/**
 * A ResourceManager and a node of release 0.1.0, with a history and with work that still runs. The
 * release's own daemons and commands write all of the data. {@link UpgradeIT} upgrades them.
 */
final class ReleasedCluster {
  static final String NODE = "node1";

  private static final int ADDITIONS_PER_REQUEST = 250;

  /** An addition takes two journal appends, so this is twice what a snapshot needs. */
  private static final int MAX_ADDITIONS = 10_000;

  /** A job that has succeeded, a token that is valid, and a token that has been revoked. */
  record History(String job, Api valid, Api revoked) {}

  /** The file that jobs ship, print and leave as their output. It is not text. */
  final byte[] payload = new byte[200_000];

  /** A job has it among its secrets, and a verticle in its config. */
  final String secret = UUID.randomUUID().toString();

  final HandMadeCluster daemons;
  final Api api;

  /** One history lies in the journal's snapshot, and the other in the appends after it. */
  final List<History> histories = new ArrayList<>();

  /** What the Keeper has counted up to in its shared map. */
  int sum;

  private final Weft weft;
  private final Release release;
  private Running node;

  ReleasedCluster(Weft weft, Release release) throws IOException {
    this.weft = weft;
    this.release = release;
    new Random(1).nextBytes(payload);
    Files.write(weft.path("payload"), payload);
    holdBackFactor();
    weft.distribution = release.distribution();
    daemons = new HandMadeCluster(weft, "");
    api = daemons.api();
    node = daemons.startNode(NODE, "memory: 8GiB\ncpus: 16");
    node.awaitReady();
    api.awaitNode(NODE, "HEALTHY");
  }

  /** Gives the cluster its history, and starts the apps that will live through the upgrade. */
  void use() throws IOException {
    weft.write("queues.yaml", "queues: {default: {}, etl: {weight: 3, guarantee: 40%}}");
    weft.run("queues", "apply", "queues.yaml");
    histories.add(makeHistory("alice"));
    startJobs();
    startServices();
    fillJournalUntilSnapshot();
    histories.add(makeHistory("bob"));
    assertThat(api.request("greetings", "greet", "Bob")).isEqualTo("hi Bob, number 2");
    Eventually.holds(
        () -> {
          for (History history : histories) {
            assertThat(weft.path(NODE + "/logs"))
                .as("the node has handed over the logs of " + history.job())
                .isDirectoryNotContaining("glob:**/" + history.job() + ".*");
          }
        });
  }

  /** Stops both daemons, and lets the task of the app {@code unwatched} end while they are away. */
  void stop() {
    long unwatched = api.tasks("unwatched").get(0).required("pid").asLong();
    node.signal("TERM").finish();
    daemons.stopManager();
    weft.write("end-unwatched", "");
    Eventually.holds(() -> assertThat(Processes.isRunning(unwatched)).isFalse());
  }

  /** Starts the daemons of this tree, on the same folders and settings files. */
  void startUpgraded() {
    weft.distribution = Weft.DISTRIBUTION;
    daemons.startManager();
    node = weft.start("start", "nm", "--config", NODE + ".yaml");
    node.awaitReady();
    api.awaitNode(NODE, "HEALTHY");
  }

  /**
   * The pids of an app's running containers, by the containers' ids. A built-in master is left out,
   * since it runs inside the NodeManager and ends with it. Only such a master takes no memory.
   */
  Map<String, Long> pids(String app) {
    Map<String, Long> pids = new TreeMap<>();
    for (JsonNode container : api.get("/apps/" + app).required("containers")) {
      if (container.required("state").asText().equals("RUNNING")
          && container.requiredAt("/resources/memoryBytes").asLong() > 0) {
        pids.put(container.required("id").asText(), container.required("pid").asLong());
      }
    }
    return pids;
  }

  /** The number that follows {@code WEFTJRNL} at the start of the journal. */
  int journalVersion() throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(weft.path("rm/journal"))).getInt("WEFTJRNL".length());
  }

  /**
   * The tasks of the example CountPrimes call {@code factor}. The one on the node's path waits for
   * the test, which keeps that master in its first stage.
   */
  private void holdBackFactor() throws IOException {
    Path factor =
        weft.write(
            "bin/factor",
            "#!/bin/sh\n%s\nexec %s\n"
                .formatted(weft.awaitFile("end-primes"), Needs.program("factor")));
    Files.setPosixFilePermissions(factor, PosixFilePermissions.fromString("rwxr-xr-x"));
    weft.env.put("PATH", factor.getParent() + ":" + System.getenv("PATH"));
  }

  private History makeHistory(String user) {
    Api valid = api.as(user);
    Api revoked = api.as(user);
    weft.run("token", "revoke", revoked.token());
    weft.write(
        "copy.yaml",
        """
        queue: etl
        tasks:
          copy:
            command: [sh, -c, 'echo %s; cat payload; mkdir out; cp payload out; cp /bin/sh out/program']
            files: [payload]
            outputs: [out]
        """
            .formatted(user));
    String job = as(valid, "submit", "copy.yaml").out().strip();
    return new History(api.awaitEnd(job, "SUCCEEDED"), valid, revoked);
  }

  /** Runs a command that must succeed, on the cluster and with the token of this API. */
  Running as(Api user, String... args) {
    return weft.startBehind(
            List.of("env", "WEFT_URL=" + user.url(), "WEFT_TOKEN=" + user.token()), args)
        .exitsWith(0);
  }

  private void startJobs() {
    api.awaitEnd(api.submit(SecretsIT.printsDigestOf(secret)), "FAILED");
    api.awaitEnd(api.submit("{name: broken, tasks: {t: {command: [sh, -c, exit 3]}}}"), "FAILED");
    submit(
        """
        name: pipeline
        queue: etl
        tasks:
          first: {command: [cp, payload, a], files: [payload], outputs: [a]}
          middle:
            command: [sh, -c, 'echo before; %s; echo after; cat inputs/first/0/a inputs/first/0/a >b']
            inputs: [first]
            outputs: [b]
          last:
            command: [sh, -c, 'cat inputs/first/0/a inputs/middle/0/b payload >c']
            files: [payload]
            inputs: [first, middle]
            outputs: [c]
        """
            .formatted(weft.awaitFile("end-pipeline")));
    submit(
        """
        name: unwatched
        tasks:
          t: {command: [sh, -c, 'cat payload; %s; cat payload; cp payload d'], files: [payload], outputs: [d]}
        """
            .formatted(weft.awaitFile("end-unwatched")));
    submit(
        """
        name: primes
        master: {jar: '%s', verticle: io.weft.examples.CountPrimes, config: {limit: 100000, parts: 2}}
        """
            .formatted(release.example("target/examples.jar")));
    Eventually.holds(() -> assertThat(weft.run("logs", "pipeline")).isEqualTo("before\n"));
    api.awaitRunning("unwatched", 1);
    api.awaitRunning("primes", 2);
  }

  private void submit(String spec) {
    weft.run("submit", weft.write("spec.yaml", spec).toString());
  }

  private void startServices() {
    weft.run("submit", release.example("greetings.yaml"), "--wait");
    assertThat(api.request("greetings", "greet", "Alice")).isEqualTo("hi Alice, number 1");
    weft.deploy("keeper", Keeper.class, "--conf", "{\"password\":\"" + secret + "\"}").exitsWith(0);
    assertThat(api.request("keeper", "put0", "kept")).isEqualTo("stored");
    assertThat(api.request("keeper", "hold0", "door")).isEqualTo("held");
  }

  /**
   * Release 0.1.0 writes a snapshot after 10,000 appends, and has no setting for that number. Calls
   * on shared data are the cheapest appends that a user can cause.
   */
  private void fillJournalUntilSnapshot() throws IOException {
    while (!Files.readString(weft.path("rm/journal"), ISO_8859_1)
        .contains("\"type\":\"SnapshotPart\"")) {
      assertThat(sum).as("additions that brought no snapshot").isLessThan(MAX_ADDITIONS);
      assertThat(api.request("keeper", "add0", "" + ADDITIONS_PER_REQUEST)).isEqualTo("added");
      sum += ADDITIONS_PER_REQUEST;
    }
  }
}
