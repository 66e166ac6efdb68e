package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The daemons' folders are small file systems, in a mount namespace of the test's own. */
@Tag("faults")
class FullDiskIT {
  @RegisterExtension final Weft weft = new Weft();
  private Path inside;
  private HandMadeCluster cluster;
  private Api api;

  @BeforeEach
  void start() throws IOException {
    Stream.of("unshare", "nsenter").forEach(Needs::program);
    Needs.that(
        weft.exec("unshare", "--mount", "true").finish().process().exitValue() == 0,
        "needs root, for a mount namespace");
    Running holder =
        weft.exec(
            "unshare",
            "--mount",
            "sh",
            "-c",
            "for each in rm a; do mkdir $each && mount -t tmpfs -o size=32m disk $each || exit; done; echo ready 1; exec sleep 3600");
    holder.awaitReady();
    inside = Path.of("/proc/" + holder.process().pid() + "/cwd");
    weft.prefix.addAll(
        List.of("nsenter", "--target", "" + holder.process().pid(), "--mount", "--wd"));
    Files.createSymbolicLink(weft.path("rm/admin.token"), inside.resolve("rm/admin.token"));
    cluster = new HandMadeCluster(weft, "minFreeDisk: 8MiB");
    cluster.startNode("a", "cpus: 4\nhealth: {minFreeDisk: 8MiB}").awaitReady();
    api = cluster.api();
  }

  @Test
  void aFullNodeTakesNoWorkHoldsUpItsWritersAndReturnsWithItsRoom() throws IOException {
    String writer =
        weft.run(
                "run",
                "--detach",
                "--",
                "sh",
                "-c",
                "echo before; " + weft.awaitFile("full") + "; seq 200000; echo after")
            .strip();
    Eventually.holds(() -> assertThat(weft.run("logs", writer)).isEqualTo("before\n"));
    fill("a", 64);
    weft.write("full", "");

    assertThat(api.awaitNode("a", "UNHEALTHY").get("reason").asText())
        .contains("has less than 8 MiB free");
    String waiting = api.submit("tasks: {a: {command: ['true']}}");
    assertThat(weft.run("status", waiting)).contains("waiting for a healthy node");

    Files.delete(inside.resolve("a/filler"));
    api.awaitEnd(waiting, "SUCCEEDED");
    api.awaitEnd(writer, "SUCCEEDED");
    assertThat(weft.run("logs", writer)).startsWith("before\n").endsWith("200000\nafter\n");
    assertThat(api.tasks(writer).get(0).get("message").asText())
        .contains("no room for some of its output");
    api.killAll();
  }

  @Test
  void aFullResourceManagerSaysSoLosesNothingAndCarriesOn() throws IOException {
    String spec = "tasks: {a: {command: [sh, -c, '" + weft.awaitFile("go") + "']}}";
    String steady = api.submit(spec);
    List<String> pids = Api.field(api.awaitRunning(steady, 1), "pid");

    fill("rm", 28);
    Eventually.holds(
        () -> assertThat(weft.run("cluster")).contains("alert: the disk of rm1", "is nearly full"));
    assertThat(api.send("POST", "/apps", spec).body()).contains("UNAVAILABLE", "is nearly full");
    assertThat(api.send("POST", "/apps/" + steady + "/priority", "priority: 1").statusCode())
        .isEqualTo(200);

    fill("rm", 64);
    CompletableFuture<Integer> lastAcknowledged =
        CompletableFuture.supplyAsync(
            () ->
                IntStream.rangeClosed(2, 40)
                    .takeWhile(
                        n ->
                            api.send("POST", "/apps/" + steady + "/priority", "priority: " + n)
                                    .statusCode()
                                == 200)
                    .max()
                    .orElse(1));
    Eventually.holds(
        () ->
            assertThat(api.send("GET", "/ping", "").body())
                .contains("the disk of rm1", "is full; containers keep running"));

    Files.delete(inside.resolve("rm/filler"));
    int priority = lastAcknowledged.join();
    String later = api.submitUntilAnswered(spec, "later");
    cluster.restartManager();
    assertThat(api.get("/apps/" + steady).get("priority").asInt()).isEqualTo(priority);
    weft.write("go", "");
    Stream.of(steady, later).forEach(app -> api.awaitEnd(app, "SUCCEEDED"));
    assertThat(Api.field(api.tasks(steady), "pid")).isEqualTo(pids);
    api.killAll();
  }

  private void fill(String disk, int mebibytes) {
    weft.exec(
            "dd",
            "if=/dev/zero",
            "of=" + inside.resolve(disk + "/filler"),
            "bs=1M",
            "count=" + mebibytes)
        .finish();
  }
}
