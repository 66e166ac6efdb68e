package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Needs;
import io.weft.it.support.Overlapped;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Hog;
import io.weft.it.verticles.Keeper;
import io.weft.it.verticles.Stuck;
import io.weft.it.verticles.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Services under slow stops, bad versions, memory pressure and the death of daemons. */
@Tag("faults")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ServiceFaultsIT {
  @RegisterExtension static final Overlapped HANG = new Overlapped(ServiceFaultsIT::hangAndStop);

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void aDrainStartsTheReplacementFirstLetsStopCompleteAndFailsNoRequest() {
    Api api = weft.dev("--nodes", "3", "--cpus", "4");
    weft.deploy("shop", Worker.class, "--bus shop --instances 3 --conf {\"stopMillis\":2000}")
        .exitsWith(0);
    Traffic traffic = Traffic.start(weft, api);
    String loadsNode = api.ready("load").get(0).get("node").asText();
    JsonNode leaver =
        api.ready("shop").stream()
            .filter(each -> !each.get("node").asText().equals(loadsNode))
            .findFirst()
            .orElseThrow();
    String node = leaver.get("node").asText();

    Running drain = weft.start("nodes", "drain", node, "--wait");
    Eventually.holds(
        () -> {
          if (api.ready("shop").size() < 3) {
            throw new IllegalStateException("an instance left before its replacement was ready");
          }
          assertThat(drain.process().isAlive()).isFalse();
        });

    drain.exitsWith(0);
    assertThat(api.node(node).get("state").asText()).isEqualTo("DRAINED");
    assertThat(Api.field(api.tasks("shop"), "cause")).containsOnlyOnce("drained");
    assertThat(weft.run("logs", "shop")).isEqualTo("stopped " + leaver.get("id").asText() + "\n");
    traffic.assertNoneFailed();
    weft.run("nodes", "resume", node);
    assertThat(api.node(node).get("state").asText()).isEqualTo("HEALTHY");
  }

  @Test
  void runningRequestsFinishInARolloutAndAVersionThatCannotStartIsReverted() {
    Api api = weft.dev("--nodes", "2", "--cpus", "4");
    String slow = "--bus shop --instances 4 --conf {\"workMillis\":5000,\"tag\":%d,\"broken\":%b}";
    weft.deploy("shop", Worker.class, slow.formatted(1, false)).exitsWith(0);
    Traffic traffic = Traffic.start(weft, api);

    weft.deploy("shop", Worker.class, slow.formatted(2, false)).exitsWith(0);
    List<String> pids = Api.field(api.ready("shop"), "pid");
    Running third = weft.deploy("shop", Worker.class, slow.formatted(3, true)).exitsWith(1);

    assertThat(third.err()).contains("is back at version 2", "IllegalStateException: no database");
    assertThat(Api.field(api.ready("shop"), "pid")).hasSize(4).isEqualTo(pids);
    assertThat(api.tasks("shop"))
        .filteredOn(each -> each.at("/task/version").asInt() == 3)
        .hasSize(1);
    assertThat(weft.run("status", "shop")).contains("version 3 was reverted", "no database");
    traffic.awaitReplies("tag", List.of("1", "2"));
    traffic.assertNoneFailed();
  }

  @Test
  @Order(Overlapped.LAST)
  void aHungVerticleIsReplacedAndAnHttpRequestOutlastsAStop() throws Throwable {
    HANG.await();
  }

  private static void hangAndStop(Weft weft) throws IOException {
    Api api = weft.dev();
    weft.deploy("web", Stuck.class, "--port http").exitsWith(0);

    weft.run("bus", "publish", "web", "hang", "");
    Eventually.holds(
        () -> assertThat(Api.field(api.tasks("web"), "ready")).containsExactly("false", "true"));
    assertThat(api.tasks("web").get(0).get("message").asText())
        .isEqualTo("was blocked or frozen for 30s");

    try (InputStream reply =
        URI.create("http://127.0.0.1:" + api.ready("web").get(0).at("/ports/http"))
            .toURL()
            .openStream()) {
      api.send("POST", "/apps/web/scale", "instances: 0");
      assertThat(reply).hasContent("begun, done");
    }
  }

  @Test
  void theDefaultSizesSurviveChurnAndEachWayToRunOutIsToldApart() {
    Api api = weft.dev("--cpus", "4");
    Needs.cgroups(api.node("node1"));
    weft.deploy("hog", Hog.class, "--memory 300MiB").exitsWith(0);

    assertThat(weft.run("bus", "request", "hog", "churn", "", "--timeout", "80s"))
        .isEqualTo("survived\n");
    for (String kind : List.of("heap", "direct", "native")) {
      int containers = api.tasks("hog").size();
      api.send("POST", "/apps/hog/bus/publish?address=" + kind, "");
      Eventually.holds(
          () ->
              assertThat(api.tasks("hog"))
                  .hasSize(containers + 1)
                  .last()
                  .matches(each -> each.get("ready").asBoolean()));
    }

    List<JsonNode> dead = api.tasks("hog").subList(0, 3);
    assertThat(Api.field(dead, "cause")).containsOnly("out-of-memory");
    assertThat(Api.field(dead, "message"))
        .satisfiesExactly(
            heap -> assertThat(heap).startsWith("ran out of heap"),
            direct -> assertThat(direct).contains("inside the JVM", "direct buffer memory"),
            kernel -> assertThat(kernel).startsWith("ran out of memory (limit 300 MiB, peak"));
  }

  @Test
  void theBusAndItsDataOutliveTheResourceManagerAndANodeManager() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 60s");
    Api api = cluster.api();
    List<Running> nodes =
        List.of(cluster.startNode("a", "cpus: 4"), cluster.startNode("b", "cpus: 4"));
    nodes.forEach(Running::awaitReady);
    weft.deploy("shop", Worker.class, "--bus shop --instances 2").exitsWith(0);
    weft.deploy("data", Keeper.class, "--bus shop").exitsWith(0);
    api.request("data", "put0", "kept");
    api.request("data", "hold0", "door");
    Traffic traffic = Traffic.start(weft, api);
    List<String> pids = Api.field(api.ready("shop"), "pid");

    Processes.crash(nodes.get(0).process().pid());
    cluster.restartManager();
    cluster.startNode("a", "cpus: 4").awaitReady();
    Eventually.holds(
        () -> assertThat(Api.field(Api.items(api.get("/nodes")), "state")).containsOnly("HEALTHY"));

    assertThat(weft.run("bus", "request", "data", "get0", "key")).contains("kept");
    assertThat(api.request("data", "try0", "door")).isEqualTo("taken");
    weft.run("scale", "shop", "3");
    assertThat(Api.field(api.tasks("shop"), "pid")).hasSize(3).containsAll(pids);
    traffic.awaitReplies("container", Api.field(api.ready("shop"), "id"));
    traffic.assertNoneFailed();
  }
}
