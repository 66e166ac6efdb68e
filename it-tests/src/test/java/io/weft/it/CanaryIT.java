package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Worker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three apps get canaries on one cluster, whose active ResourceManager then dies. */
@Tag("slow")
class CanaryIT {
  /**
   * Answers with its first argument, or every so many requests with 500. Its check always passes.
   */
  private static final String SERVER =
      """
      import http.server, itertools, os, sys
      requests = itertools.count(1)
      class Handler(http.server.BaseHTTPRequestHandler):
          def do_GET(self):
              fails = self.path != '/health' and next(requests) % int(sys.argv[2]) == 0
              self.send_response(500 if fails else 200)
              self.send_header('Content-Length', len(sys.argv[1]))
              self.end_headers()
              self.wfile.write(sys.argv[1].encode())
          def log_message(self, *args):
              pass
      address = os.environ['WEFT_HOST'], int(os.environ['WEFT_PORT_HTTP'])
      http.server.ThreadingHTTPServer(address, Handler).serve_forever()
      """;

  private static final int NEVER = Integer.MAX_VALUE;
  private static final String FIGURES =
      "(?s).*version 2 failed \\d+ of \\d+ %s \\((1[89]|2[012])\\.\\d%%\\), and version 1 failed 0 of \\d+ \\(0\\.0%%\\).*";

  @RegisterExtension final Weft weft = new Weft();

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ScheduledExecutorService visitors = Executors.newScheduledThreadPool(2);
  private final List<ScheduledFuture<?>> visits = new ArrayList<>();
  private final int goodPort = Ports.free();
  private final int badPort = Ports.free();

  @AfterEach
  void stopVisitors() {
    visitors.shutdownNow();
  }

  @Test
  void badCanariesAreRevertedAndAGoodOneIsPromotedThoughTheResourceManagerDies() {
    Needs.program("python3");
    weft.write("server.py", SERVER);
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "rm3", 1, "")) {
      String active = cluster.awaitWhole();
      Api api = cluster.api(cluster.managersBut(active).get(0));
      deployAll("one", NEVER);
      List<String> stable = instancesOf(api, "bad", "workers");
      assertThat(deployAll("two", 5))
          .allSatisfy(err -> assertThat(err).contains("1 of 1 canary ready", "'weft promote "));
      Traffic onBus = Traffic.start(weft, api);
      onBus.awaitReplies("tag", List.of("one", "two"));
      Set<String> good = visit(goodPort);
      Set<String> bad = visit(badPort);
      Eventually.holds(() -> assertThat(bad).contains("200 one", "200 two", "500 two"));
      assertThat(api.get("/apps/bad").at("/rollout/canary/ready").asBoolean()).isTrue();

      cluster.crash(List.of(active));

      cluster.awaitActive(cluster.managersBut(active));
      Eventually.holds(() -> assertThat(instancesOf(api, "bad", "workers")).isEqualTo(stable));
      assertThat(weft.run("status", "bad")).matches(FIGURES.formatted("requests"));
      assertThat(weft.run("status", "workers")).matches(FIGURES.formatted("bus messages"));
      weft.start("promote", "bad").refuses(1, "version 2 was reverted");
      assertThat(weft.run("status", "good")).contains("version 2 waits for promotion");
      List<String> before = instancesOf(api, "good");

      assertThat(weft.start("promote", "good").exitsWith(0).err())
          .contains("web has 2 of 2 ready at version 2");

      assertThat(instancesOf(api, "good")).as("the canary stays").containsAnyElementsOf(before);
      assertThat(visits).as("the requests went on").noneMatch(ScheduledFuture::isDone);
      assertThat(good).containsOnly("200 one", "200 two");
      assertThat(get(goodPort)).isEqualTo("200 two");
    }
  }

  /** Returns what the commands have printed. Only the app 'good' fails nothing. */
  private List<String> deployAll(String tag, int failEvery) {
    List<Running> commands =
        List.of(
            submit("good", goodPort, tag, NEVER),
            submit("bad", badPort, tag, failEvery),
            weft.deploy(
                "workers",
                Worker.class,
                "--bus shop --cpus 0.1 --canary 1 --probation 0s --conf",
                "{\"tag\": \"%s\", \"failEvery\": %d}".formatted(tag, failEvery)));
    return commands.stream().map(command -> command.exitsWith(0).err()).toList();
  }

  private Running submit(String name, int port, String tag, int failEvery) {
    weft.write(
        name + ".yaml",
        """
        name: %s
        services:
          web:
            command: [python3, server.py, %s, "%d"]
            files: [server.py]
            memory: 64m
            cpus: 0.1
            instances: 2
            canary: 1
            ports: [http]
            expose: %d
            check: {http: /health, every: 200ms}
            settle: 0s
            probation: 0s
        """
            .formatted(name, tag, failEvery, port));
    return weft.start("submit", name + ".yaml", "--wait");
  }

  private static List<String> instancesOf(Api api, String... apps) {
    return Stream.of(apps).flatMap(app -> Api.field(api.ready(app), "id").stream()).toList();
  }

  /** Keeps requests going. The result grows by each new kind of answer. */
  private Set<String> visit(int port) {
    Set<String> answers = ConcurrentHashMap.newKeySet();
    visits.add(
        visitors.scheduleWithFixedDelay(() -> answers.add(get(port)), 0, 5, TimeUnit.MILLISECONDS));
    return answers;
  }

  private String get(int port) {
    HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port)).build();
    return client
        .sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenApply(response -> response.statusCode() + " " + response.body())
        .exceptionally(Throwable::toString)
        .join();
  }
}
