package io.weft.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Hosts;
import io.weft.it.support.Needs;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.SmallDisks;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Webhooks, with a receiver on loopback. Each path ends in a secret, which nothing may show. */
@Tag("faults")
class AlertsIT {
  private static final String SECRET = "s3cret";

  private record Request(String path, String key, JsonNode body, int status) {
    String summary() {
      return body.get("event").asText() + ": " + body.get("message").asText();
    }
  }

  @RegisterExtension final Weft weft = new Weft();

  private final List<Request> requests = new CopyOnWriteArrayList<>();

  /** By path, the status to answer with. With 0 the receiver hangs. */
  private final Map<String, Integer> statuses =
      new ConcurrentHashMap<>(Map.of("hangs", 0, "gone", 404));

  private HttpServer receiver;

  @BeforeEach
  void startReceiver() throws IOException {
    receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext("/", this::receive);
    receiver.start();
  }

  @AfterEach
  void stopReceiver() {
    receiver.stop(0);
  }

  @Test
  void alertsArriveThroughFailuresAndATakeoverAndShowNoSecret() throws IOException {
    try (ReplicatedCluster cluster =
        new ReplicatedCluster(
            weft,
            null,
            "witness",
            1,
            "restartGrace: 3s\nnotify: {url: '" + url("ops") + "', on: [takeover, no-standby]}")) {
      Api api = cluster.api("rm1");
      statuses.put("flaky", 503);
      weft.run("run", "--detach", "--notify", url("hangs"), "--", "false");
      await("hangs", 1);
      Eventually.holds(
          () ->
              assertThat(api.send("PUT", "/secrets/hook", url("flaky")).statusCode())
                  .isEqualTo(200));
      weft.run(
          "run",
          "--detach",
          "--name",
          "nightly",
          "--notify-secret",
          "hook",
          "--notify",
          url("gone"),
          "--",
          "false");
      crashAndRevertAService(api);
      Request failed = await("flaky", 1).get(0);
      Eventually.holds(
          () ->
              assertThat(api.get("/events").toString())
                  .contains(
                      "nightly gave up posting 'failed' to its webhook 1: its receiver answered with HTTP 404",
                      "nightly will try again to post 'failed' to its webhook 2"));

      // A starved machine may have had a takeover of its own by now.
      String active = cluster.awaitWhole();
      String standby = active.equals("rm1") ? "rm2" : "rm1";
      cluster.crash(List.of(active));
      statuses.remove("flaky");

      Eventually.holds(() -> assertThat(at("flaky")).anyMatch(request -> request.status() == 200));
      assertThat(at("flaky"))
          .allMatch(each -> each.key().equals(failed.key()) && each.body().equals(failed.body()));
      assertThat(failed.body().get("id").asText()).isEqualTo(failed.key());
      Eventually.holds(
          () ->
              assertThat(at("ops"))
                  .extracting(Request::summary)
                  .contains(
                      "takeover: " + standby + " has taken over",
                      "no-standby: no ResourceManager could take over from %s: %s does not answer"
                          .formatted(standby, active)));
      assertThat(at("shop").stream().map(Request::key).distinct()).hasSize(2);
      assertThat(at("gone")).hasSize(1);
      assertNothingShowsTheSecret(cluster, cluster.api(standby));
      cluster.api(standby).killAll();
    }
  }

  @Test
  void aUsersAlertIsBoundByTheFirewallAsTheirContainerIs() {
    Stream.of("nft", "curl").forEach(Needs::program);
    Hosts hosts = new Hosts(weft, 1);
    weft.prefix.addAll(hosts.on(0));
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    Running node = cluster.startNode("a", "users: {minUid: 1000}");
    Running inside =
        hosts.exec(
            0,
            "perl",
            "-MIO::Socket::INET",
            "-e",
            """
            $| = 1; $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1:9000', Listen => 5); print "ready 1\\n";
            while ($client = $server->accept) { sysread $client, $_, 9999; print /^(.*)/, "\\n"; print $client "HTTP/1.1 200 OK\\r\\n\\r\\n"; close $client }
            """);
    inside.awaitReady();
    String ann = weft.run("token", "create", "--user", "weft-ann").strip();
    String bob = weft.run("token", "create", "--user", "weft-bob").strip();
    node.awaitReady();
    weft.env.put("WEFT_TOKEN", ann);
    String uid = weft.run("run", "--", "id", "-u").strip();
    hosts
        .exec(
            0,
            "nft",
            "add table inet t; add chain inet t c { type filter hook output priority 0; }; add rule inet t c meta skuid "
                + uid
                + " tcp dport 9000 reject with tcp reset")
        .exitsWith(0);

    probeAndNotify("ann").exitsWith(7);
    weft.env.put("WEFT_TOKEN", bob);
    probeAndNotify("bob").exitsWith(0);

    Eventually.holds(
        () ->
            assertThat(
                    hosts
                        .exec(
                            0,
                            "curl",
                            "-sS",
                            "-H",
                            "Authorization: Bearer " + ann,
                            cluster.api().url() + "/api/v1/events")
                        .finish()
                        .out())
                .contains("ann will try again to post 'failed' to its webhook 1: no connection"));
    Eventually.holds(
        () -> assertThat(inside.out()).contains("GET /bob", "POST /bob").doesNotContain("/ann"));
    hosts.exec(0, "nft", "delete table inet t").exitsWith(0);
    Eventually.holds(() -> assertThat(inside.out()).contains("POST /ann"));
  }

  @Test
  void aDiskThatFillsAtOnceIsReportedAlthoughTheJournalStops() throws IOException {
    Path inside = SmallDisks.mount(weft, 8, "rm");
    Files.createSymbolicLink(weft.path("rm/admin.token"), inside.resolve("rm/admin.token"));
    weft.write("hook", url("ops") + "\n");
    // Without a reserve there is no early warning, so only the stalled journal can cause the alert.
    Api api = new HandMadeCluster(weft, "minFreeDisk: 0\nnotify: {file: hook}").api();

    weft.exec("dd", "if=/dev/zero", "of=" + inside.resolve("rm/filler")).exitsWith(1);
    CompletableFuture<?> writing =
        CompletableFuture.runAsync(() -> api.send("PUT", "/secrets/large", "x".repeat(30_000)));

    assertThat(await("ops", 1).get(0).summary())
        .startsWith("low-disk: the disk of rm1")
        .contains("is full");
    Files.delete(inside.resolve("rm/filler"));
    writing.join();
  }

  @Test
  void aCommandsOwnClusterDeliversBeforeItStops() {
    weft.start("run", "--notify", url("own"), "--", "sh", "-c", "exit 3").exitsWith(3);

    assertThat(at("own"))
        .singleElement()
        .extracting(Request::summary)
        .asString()
        .startsWith("failed: sh failed")
        .contains("code 3");
  }

  /** The first version works until the test breaks it, and the second never does. */
  private void crashAndRevertAService(Api api) {
    String spec =
        "{name: shop, notify: '%s', services: {web: {command: [sh, -c, '%s'], secrets: {KEY: %s}}}}";
    String app =
        api.submitUntilAnswered(
            spec.formatted(url("shop"), weft.awaitFile("broken") + "; exit 1", SECRET), "first");
    Eventually.holds(
        () ->
            assertThat(api.get("/apps/" + app).at("/rollout/reachedRevision").asInt())
                .isEqualTo(1));
    api.submitUntilAnswered(spec.formatted(url("shop"), "exit 2", SECRET), "second");
    await("shop", 1);
    weft.write("broken", "");

    assertThat(await("shop", 2))
        .extracting(Request::summary)
        .satisfiesExactly(
            first -> assertThat(first).startsWith("reverted: shop gave up version 2"),
            second ->
                assertThat(second)
                    .startsWith("crashing: shop keeps crashing: web[0] has failed 5 times"));
  }

  private void assertNothingShowsTheSecret(ReplicatedCluster cluster, Api api) {
    String spec = weft.run("spec", "shop");
    assertThat(spec).contains(url("shop").replace("shop/" + SECRET, "<hidden>"));
    assertThat(
            List.of(
                spec,
                weft.run("audit"),
                api.get("/events").toString(),
                api.get("/apps").toString()))
        .noneMatch(text -> text.contains(SECRET));
    assertThat(requests).noneMatch(request -> request.body().toString().contains(SECRET));
    assertThat(cluster.daemons())
        .map(cluster::process)
        .noneMatch(daemon -> (daemon.out() + daemon.err()).contains(SECRET));
  }

  private Running probeAndNotify(String user) {
    String url = "http://127.0.0.1:9000/" + user;
    return weft.start(
        "run", "--name", user, "--notify", url, "--notify-on", "ended", "--", "curl", "-s", url);
  }

  private String url(String path) {
    return "http://127.0.0.1:%d/%s/%s".formatted(receiver.getAddress().getPort(), path, SECRET);
  }

  private List<Request> at(String path) {
    return requests.stream().filter(request -> request.path().equals(path)).toList();
  }

  private List<Request> await(String path, int count) {
    return Eventually.gives(
        () -> at(path), found -> assertThat(found).hasSizeGreaterThanOrEqualTo(count));
  }

  private void receive(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath().split("/")[1];
    int status = statuses.getOrDefault(path, 200);
    JsonNode body = Api.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    requests.add(
        new Request(path, exchange.getRequestHeaders().getFirst("Idempotency-Key"), body, status));
    if (status != 0) {
      exchange.sendResponseHeaders(status, -1);
      exchange.close();
    }
  }
}
