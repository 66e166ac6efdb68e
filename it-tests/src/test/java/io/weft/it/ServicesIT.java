package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.Running;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Keeper;
import io.weft.it.verticles.Origins;
import io.weft.it.verticles.Worker;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Services as their owner uses them, on one {@code weft dev} that all these tests share. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServicesIT {
  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void startCluster() {
    api = weft.dev("--nodes", "3", "--memory", "4GiB", "--cpus", "4");
  }

  @AfterEach
  void emptyCluster() {
    api.killAll();
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void theExamplesGatewayIsFoundByItsPortAndReachesItsGreeters() throws Exception {
    weft.run("submit", Weft.EXAMPLES.resolve("greetings.yaml").toString(), "--wait");
    JsonNode gateway =
        api.ready("greetings").stream()
            .filter(each -> each.at("/ports").has("http"))
            .findFirst()
            .orElseThrow();
    URI url =
        URI.create(
            "http://" + gateway.get("host").asText() + ":" + gateway.at("/ports/http") + "/you");

    assertThat(new String(url.toURL().openStream().readAllBytes(), UTF_8))
        .isEqualTo("hi you, number 1\n");
    assertThat(weft.run("bus", "request", "greetings", "greet", "café"))
        .isEqualTo("hi café, number 2\n");
    assertThat(weft.run("status", "greetings"))
        .contains("greeter has 2 of 2 ready", "http=" + url.getPort());
    weft.start("scale", "greetings", "1").refuses(2, "[greeter, gateway]");
  }

  @Test
  void instancesAreSpreadAndCanBeTriedAndWatchedFromTheShell() {
    weft.deploy("shop", Worker.class, "--instances 3").exitsWith(0);
    assertThat(Api.field(api.ready("shop"), "node"))
        .containsExactlyInAnyOrder("node1", "node2", "node3");
    Running logs = weft.start("logs", "-f", "shop");
    Running listener = weft.start("bus", "listen", "shop", "news", "-n", "1");
    Eventually.holds(() -> assertThat(listener.err()).contains("listening"));

    weft.run("bus", "publish", "shop", "news", "it rains");

    assertThat(listener.exitsWith(0).out()).isEqualTo("it rains\n");
    Eventually.holds(() -> assertThat(logs.out()).isEqualTo("heard it rains\n".repeat(3)));
    assertThat(weft.run("bus", "request", "shop", "type", "{}", "--json"))
        .isEqualTo("JsonObject\n");
    weft.start("bus", "request", "shop", "nobody", "hi")
        .refuses(1, "no verticle consumes 'nobody'");
    assertThat(weft.run("stack", "shop", api.ready("shop").get(0).get("id").asText()))
        .containsOnlyOnce("Full thread dump")
        .contains("vert.x-eventloop");
  }

  @Test
  @Tag("slow")
  void aRollingUpdateARollbackAndAScaleUnderSteadyRequestsFailNone() {
    weft.deploy("shop", Worker.class, "--bus shop --instances 2 --conf {\"tag\":\"one\"}")
        .exitsWith(0);
    Traffic traffic = Traffic.start(weft, api);

    weft.deploy("shop", Worker.class, "--bus shop --conf {\"tag\":\"two\"}").exitsWith(0);
    assertThat(api.ready("shop"))
        .hasSize(2)
        .allMatch(each -> each.at("/task/version").asInt() == 2);
    weft.run("scale", "shop", "1");
    weft.run("rollback", "shop");

    assertThat(api.request("shop", "work", "")).contains("one");
    assertThat(api.ready("shop")).hasSize(1);
    traffic.awaitReplies("tag", List.of("one", "two"));
    traffic.assertNoneFailed();
  }

  @Test
  @Tag("slow")
  void aKilledInstanceIsReplacedAndGetsNoMoreRequests() {
    weft.deploy("shop", Worker.class, "--bus shop --instances 2").exitsWith(0);
    Traffic traffic = Traffic.start(weft, api);
    JsonNode victim = api.ready("shop").get(0);

    Processes.crash(victim.get("pid").asLong());
    Eventually.holds(() -> assertThat(Api.field(api.tasks("shop"), "exitCode")).contains("137"));
    traffic.reset();

    Eventually.holds(() -> assertThat(api.ready("shop")).hasSize(2));
    traffic.awaitReplies("container", Api.field(api.ready("shop"), "id"));
    traffic.assertNoneFailed();
  }

  @Test
  @Tag("slow")
  void onlyAppsOfOneOwnerShareABusByItsName() throws IOException {
    Needs.otherUsers(api);
    weft.deploy("shop", Worker.class, "--bus shop").exitsWith(0);
    weft.deploy("apart", Origins.class, "").exitsWith(0);
    try (Weft guest = new Weft()) {
      guest.env.putAll(
          Map.of(
              "WEFT_URL",
              api.url(),
              "WEFT_TOKEN",
              weft.run("token", "create", "--user", "guest").strip()));
      String theirs = guest.deploy("shop", Origins.class, "--bus shop").exitsWith(0).out().strip();

      for (String stranger : List.of("apart", theirs)) {
        assertThat(api.send("POST", "/apps/" + stranger + "/bus/request?address=work", "").body())
            .contains("no verticle consumes 'work'");
      }
      assertThat(api.request("shop", "work", "")).contains("container");
    }
  }

  @Test
  @Tag("slow")
  void dataIsSharedAndALockIsExclusiveUntilItsHolderDies() {
    weft.deploy("data", Keeper.class, "--instances 2").exitsWith(0);
    api.request("data", "put0", "café");
    assertThat(api.request("data", "get1", "key")).isEqualTo("{\"text\":\"café\"}");
    assertThat(api.send("POST", "/apps/data/bus/request?address=put0", "x".repeat(70_000)).body())
        .contains("at most 64 KiB");

    Stream.of("add0", "add1")
        .map(
            address ->
                CompletableFuture.runAsync(
                    () -> api.request("data", address, "50"), task -> new Thread(task).start()))
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(api.request("data", "get0", "sum")).isEqualTo("100");

    assertThat(api.request("data", "swap0", "")).isEqualTo("true");

    api.request("data", "hold0", "door");
    assertThat(List.of(api.request("data", "try0", "door"), api.request("data", "try1", "door")))
        .containsOnly("taken");
    Processes.crash(
        api.ready("data").stream()
            .filter(each -> each.at("/task/index").asInt() == 0)
            .findFirst()
            .orElseThrow()
            .get("pid")
            .asLong());
    assertThat(api.request("data", "hold1", "door")).isEqualTo("held");
  }

  @Test
  @Tag("slow")
  void aUsersOwnLibrariesGoBeforeWeftsAndTheDaemonsAreHidden() throws IOException {
    Jars.write(weft.path("own-jackson.jar"), Jars.unpacked(Jars.libraries("jackson-.*")));
    Jars.write(
        weft.path("fat.jar"),
        Jars.unpacked(Jars.libraries("(vertx-core|netty|jackson-core).*")),
        Jars.verticles());
    weft.deploy("thin", Origins.class, "--lib own-jackson.jar --conf {\"parsed\":true}")
        .exitsWith(0);
    weft.run("deploy", "fat.jar", "--verticle", Origins.class.getName());
    Jars.write(weft.path("old-jackson.jar"), Jars.oldJackson());
    assertThat(
            weft.deploy("old", Origins.class, "--lib old-jackson.jar --conf {\"parsed\":true}")
                .exitsWith(0)
                .err())
        .contains("needs Jackson 2.16");

    assertThat(api.request("old", "origin", "com.fasterxml.jackson.databind.ObjectMapper"))
        .isEqualTo("old-jackson.jar");

    assertThat(api.request("thin", "origin", "com.fasterxml.jackson.databind.ObjectMapper"))
        .isEqualTo("own-jackson.jar");
    assertThat(api.request("thin", "origin", "org.slf4j.Logger")).isEqualTo("nowhere");
    assertThat(api.request("thin", "origin", "com.hazelcast.core.Hazelcast")).isEqualTo("nowhere");
    assertThat(api.request("fat", "origin", "io.vertx.core.Vertx")).isEqualTo("fat.jar");
    weft.start("deploy", "fat.jar", "--verticle", Worker.class.getName())
        .refuses(1, "already runs " + Origins.class.getName());
  }

  @Test
  @Tag("slow")
  void aStartThatThrowsFailsANewAppAndLeavesARunningVersionUp() {
    String broken = "--conf {\"broken\":true}";
    assertThat(weft.deploy("new", Worker.class, broken).exitsWith(1).err())
        .contains("IllegalStateException: no database", "Worker.java")
        .hasLineCount(1);
    assertThat(api.get("/apps/new").get("state").asText()).isEqualTo("FAILED");

    weft.deploy("shop", Worker.class, "").exitsWith(0);
    List<String> pids = Api.field(api.ready("shop"), "pid");
    String file = Worker.class.getName().replace('.', '/') + ".class";
    byte[] tooNew = Jars.verticles().get(file);
    tooNew[7] = 99;
    Jars.write(weft.path("shop-2.0.jar"), Map.of(file, tooNew));

    assertThat(
            weft.start("deploy", "shop-2.0.jar", "--verticle", Worker.class.getName())
                .exitsWith(1)
                .err())
        .contains("is back at version 1", "compiled for Java 55");
    assertThat(Api.field(api.ready("shop"), "pid")).isEqualTo(pids);
  }

  @Test
  void aPlainCommandIsKeptAliveAndOneThatNeverPassesItsCheckFails() {
    weft.write(
        "flaky.yaml",
        "services: {a: {command: [sh, -c, 'echo $WEFT_ATTEMPT; [ $WEFT_ATTEMPT -lt 3 ] || exec sleep 600']}}");
    weft.run("submit", "flaky.yaml");
    Eventually.holds(
        () ->
            assertThat(Api.field(api.tasks("flaky"), "state"))
                .containsExactly("ENDED", "ENDED", "RUNNING"));

    weft.write(
        "deaf.yaml",
        "services: {a: {command: [sleep, 600], ports: [http], check: {http: /up}, startTimeout: 1s}}");
    assertThat(weft.start("submit", "deaf.yaml", "--wait").exitsWith(1).err())
        .contains("was not ready within 1s", "refused");
  }
}
