package io.weft.it;

import static io.weft.it.support.Api.field;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.json.JsonObject;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Echo;
import io.weft.it.verticles.Masters;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Users' masters in containers of their own, when things go wrong. */
class MastersIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aNewMasterFindsItsWorkersAndTheExitThatItMissed() {
    Api api = weft.dev("--cpus", "8");
    String app = scripted(5, weft.awaitFile("end-$WEFT_INDEX"), false);
    List<JsonNode> workers = api.awaitRunning(app, 5);
    long master = api.containers(app, "master").get(0).get("pid").asLong();

    Processes.signal(master, "STOP");
    weft.write("end-0", "");
    List<String> survivors = field(api.awaitRunning(app, 4), "pid");
    Processes.signal(master, "KILL");

    Eventually.holds(
        () ->
            assertThat(weft.run("logs", app))
                .endsWith(
                    "attempt 2 with "
                        + survivors
                        + "\nattempt hears that work[0] exited with code 0\n"));
    IntStream.range(1, 5).forEach(index -> weft.write("end-" + index, ""));
    weft.start("wait", app).exitsWith(0);
    assertThat(field(api.tasks(app), "pid")).isEqualTo(field(workers, "pid"));
  }

  @Test
  @Tag("faults")
  void aGangFailsFastAndHoldsNothingWhileItWaits() {
    Api api = weft.dev("--nodes", "2", "--cpus", "6");
    String failing = scripted(4, "[ $WEFT_INDEX = 2 ] && exit 1; exec sleep 600", true);
    assertThat(weft.start("wait", failing).exitsWith(1).err())
        .contains("failed: work[2] exited with code 1");
    assertThat(field(api.tasks(failing), "cause"))
        .containsExactly("killed", "killed", "exited", "killed");

    api.awaitRunning(weft.run("run", "--detach", "-n", "5", "--", "sleep", "600").strip(), 5);
    String waiting = scripted(10, "true", true);
    Eventually.holds(
        () ->
            assertThat(weft.start("bus", "request", waiting, "why", "").finish().out())
                .contains("code=gang", "a gang of 10", "room for only 6"));
    assertThat(api.tasks(waiting)).isEmpty();

    weft.run(
        "nodes",
        "drain",
        api.containers(waiting, "master").get(0).get("node").asText().equals("node1")
            ? "node2"
            : "node1");
    Eventually.holds(() -> assertThat(weft.run("logs", waiting)).contains(" is DRAINING"));
  }

  @Test
  @Tag("faults")
  void aMasterThatCannotWorkFailsItsAppWithTheReason() {
    weft.dev("--cpus", "8");
    String throwing = weft.submitMaster(Masters.Throwing.class, "");
    String unborn = weft.submitMaster(Masters.Unborn.class, "startTimeout: 1s");
    String hoarding = weft.submitMaster(Masters.Hoarding.class, "");
    String plain = weft.submitMaster(Echo.class, "");

    assertThat(weft.start("wait", throwing).exitsWith(1).err())
        .hasLineCount(1)
        .contains(
            "its master failed 3 times",
            "threw java.lang.IllegalStateException: a bug xxx",
            "[cut]");
    weft.start("wait", unborn).refuses(1, "was not ready within 1s");
    weft.start("wait", hoarding).refuses(1, "a checkpoint holds at most 1 MiB");
    weft.start("wait", plain).refuses(1, "is not a master; extend MasterVerticle");
  }

  @Test
  @Tag("faults")
  void aMasterThatHangsIsReplaced() {
    Api api = weft.dev();
    String app = weft.submitMaster(Masters.Hanging.class, "");

    Eventually.holds(
        () ->
            assertThat(field(api.containers(app, "master"), "message"))
                .hasSize(2)
                .first()
                .asString()
                .contains("was blocked or frozen for 30s"));
  }

  @Test
  @Tag("faults")
  void aMasterOutlivesItsNodeManagerAndATakeover() {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      String active = cluster.awaitWhole();
      String app = scripted(2, weft.awaitFile("end"), false);
      cluster.api(active).awaitRunning(app, 2);

      cluster.crash(List.of(active, "node1"));
      weft.write("end", "");
      cluster.start("node1").awaitReady();

      weft.start("wait", app).exitsWith(0);
      assertThat(weft.run("logs", app))
          .containsOnlyOnce(" with []")
          .containsOnlyOnce("work[0]")
          .containsOnlyOnce("work[1]");
    }
  }

  private String scripted(int count, String script, boolean gang) {
    return weft.submitMaster(
        Masters.Scripted.class,
        "config: " + new JsonObject().put("count", count).put("script", script).put("gang", gang));
  }
}
