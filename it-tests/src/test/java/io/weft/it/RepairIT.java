package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.Disk;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Disks that are damaged or gone, and daemons that all die at once. */
@Tag("faults")
class RepairIT {
  private static final String TRUE = "tasks: {a: {command: 'true'}}";

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aWitnessThatAloneHasTheLastWritesHandsThemAndTheirFilesToTheStandby() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "witness", 1, "")) {
      String active = cluster.awaitWhole();
      String standby = cluster.managersBut(active).get(0);
      assertThat(
              Api.field(Api.items(weft.json("cluster", "--json").get("resourceManagers")), "role"))
          .containsExactlyInAnyOrder("active", "standby", "witness");
      cluster.crash(List.of(standby, "node1"));
      weft.write("words", "kept\n");
      String app = weft.run("run", "--detach", "--file", "words", "--", "cat", "words").strip();

      cluster.crash(List.of(active));
      Eventually.holds(
          () ->
              assertThat(cluster.api("witness").get("/cluster").get("obstacle").asText())
                  .contains("no majority"));
      cluster.start(standby);
      cluster.start("node1");

      assertThat(cluster.awaitActive(cluster.managersBut(active))).isEqualTo(standby);
      assertThat(weft.run("logs", app, "-f")).isEqualTo("kept\n");
    }
  }

  @Test
  void killingEveryDaemonAndDamagingOneJournalLosesNothingAndNeitherDoesALostDisk()
      throws IOException {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      Api api = cluster.api("rm1");
      weft.write("words", "kept\n");
      String sleeper = weft.run("run", "--detach", "--file", "words", "--", "sleep", "600").strip();
      List<String> pids = Api.field(api.awaitRunning(sleeper, 1), "pid");
      List<String> acknowledged =
          IntStream.range(0, 30).mapToObj(n -> api.submitUntilAnswered(TRUE, "key" + n)).toList();

      cluster.crash(cluster.daemons());
      flipMiddleByte(weft.path("home/rm1/journal"));
      Files.writeString(weft.path("home/rm2/journal"), "a torn write", StandardOpenOption.APPEND);
      cluster.daemons().forEach(cluster::start);
      cluster.awaitWhole();
      assertThat(cluster.process("rm1").err())
          .contains("rm1/journal is damaged at byte", "journal.old-1");
      assertThat(cluster.process("rm2").err()).contains("unfinished write");

      cluster.crash(List.of("rm2"));
      Disk.deleteTree(weft.path("home/rm2"));
      cluster.start("rm2").awaitReady();
      cluster.awaitWhole();
      Eventually.holds(
          () ->
              assertThat(weft.path("home/rm2/blobs/" + Digests.sha256(weft.path("words"))))
                  .exists());

      cluster.crash(List.of("rm3"));
      cluster.awaitActive(List.of("rm1", "rm2"));
      Eventually.holds(
          () ->
              assertThat(Api.field(Api.items(api.get("/apps")), "state"))
                  .filteredOn("SUCCEEDED"::equals)
                  .hasSameSizeAs(acknowledged));
      assertThat(Api.field(api.tasks(sleeper), "pid")).isEqualTo(pids);
    }
  }

  @Test
  void aBackupBeginsTheClusterAnewUnderNodesThatHaveSeenLaterEpochs() throws IOException {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      Api api = cluster.api("rm3");
      weft.write("words", "kept\n");
      String early =
          weft.run(
                  "run",
                  "--detach",
                  "--file",
                  "words",
                  "-n",
                  "2",
                  "--cpus",
                  "3",
                  "--",
                  "sh",
                  "-c",
                  weft.awaitFile("go") + "; cat words")
              .strip();
      List<String> pids = Api.field(api.awaitRunning(early, 1), "pid");
      weft.run("cluster", "backup", "backup.zip");
      weft.run("cluster", "failover");
      long late =
          api.awaitRunning(
                  api.submitUntilAnswered("tasks: {a: {command: [sleep, 600]}}", "late"), 1)
              .get(0)
              .get("pid")
              .asLong();
      weft.start("cluster", "restore", "backup.zip", "--config", cluster.config("rm2"))
          .refuses(1, "is in use");

      cluster.crash(cluster.managers());
      for (String folder :
          List.of("rm1", "rm2", "rm3", "node1/cache/" + Digests.sha256(weft.path("words")))) {
        Disk.deleteTree(weft.path("home/" + folder));
      }
      assertThat(
              weft.start("cluster", "restore", "backup.zip", "--config", cluster.config("rm2"))
                  .exitsWith(0)
                  .err())
          .contains("rm2 has 1 app");
      cluster.managers().forEach(cluster::start);
      cluster.awaitWhole();

      Eventually.holds(() -> assertThat(Processes.isRunning(late)).isFalse());
      weft.write("go", "");
      assertThat(weft.run("logs", early, "-f")).isEqualTo("kept\nkept\n");
      assertThat(Api.field(api.tasks(early), "pid")).hasSize(2).containsAll(pids);
    }
  }

  @Test
  void aLoneResourceManagerNamesItsDamagedJournalAndTheOneCommandThatRepairsIt()
      throws IOException {
    weft.write("rm.yaml", "dataDir: rm\nnetwork: {httpPort: 0, busPort: 0, memberPort: 0}");
    Running first = weft.start("start", "rm", "--config", "rm.yaml");
    Api before = weft.apiOf(first, "rm");
    IntStream.range(0, 10).forEach(n -> before.submit(TRUE));
    first.signal("TERM").exitsWith(0);
    flipMiddleByte(weft.path("rm/journal"));

    weft.start("start", "rm", "--config", "rm.yaml")
        .refuses(
            1,
            weft.path("rm/journal") + " is damaged",
            "weft cluster recover --config " + weft.path("rm.yaml"));
    assertThat(weft.start("cluster", "recover", "--config", "rm.yaml").exitsWith(0).err())
        .contains("is left out", "journal.old-1");

    assertThat(weft.apiOf(weft.start("start", "rm", "--config", "rm.yaml"), "rm").get("/apps"))
        .hasSizeBetween(3, 6);
  }

  private static void flipMiddleByte(Path file) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    Files.write(file, bytes);
  }
}
