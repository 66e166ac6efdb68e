package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * Exposed ports and stable addresses on two nodes of one host, with Python's own web server as the
 * service.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AddressesIT {
  /** It dies of SIGTERM at once, whatever it is doing. */
  private static final String SERVER =
      "command: [sh, -c, 'echo %s > index.html; exec python3 -m http.server -b $WEFT_HOST $WEFT_PORT_HTTP'], memory: 64m, cpus: 0.1, settle: 0s, probation: 0s";

  private static final String QUICK_CHECK = "ports: [http], check: {every: 100ms, failures: 2}";

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Weft weft = new Weft();
  private Api api;

  @BeforeAll
  void startCluster() {
    Needs.program("python3");
    api =
        weft.apiOf(
            weft.start("dev", "--nodes", "2", "--port", String.valueOf(Ports.free())),
            "home/dev/rm");
  }

  @AfterEach
  void emptyCluster() {
    api.killOwn();
    Eventually.holds(
        () ->
            assertThat(Api.items(api.get("/nodes")))
                .allMatch(node -> node.path("containers").asInt() == 0));
  }

  @AfterAll
  void stopCluster() throws IOException {
    weft.close();
  }

  @Test
  void anExposedCommandLosesNoRequestInAnUpdateAndItsEndpointsCanBeWatched() {
    int port = Ports.free();
    String spec = "{name: site, services: {web: {%s, %s, instances: 2, expose: %d}}}";
    submit(spec.formatted(SERVER.formatted("one"), QUICK_CHECK, port)).exitsWith(0);
    String url = weft.json("endpoints", "site", "--json").at("/0/url").asText();
    assertThat(url).isEqualTo("http://127.0.0.1:" + port);
    assertThat(get(url)).isEqualTo("200 one");
    Running watch = weft.start("endpoints", "site", "--watch", "--json");
    Eventually.holds(() -> assertThat(watch.out()).endsWith("\n"));

    Running update = submit(spec.formatted(SERVER.formatted("two"), QUICK_CHECK, port));
    Set<String> answers = new HashSet<>();
    while (update.process().isAlive()) {
      answers.add(get(url));
    }
    update.exitsWith(0);
    assertThat(answers).containsOnly("200 one", "200 two");

    List<String> ready = Api.field(api.ready("site"), "id");
    Eventually.holds(
        () -> assertThat(readyInLastLine(watch)).containsExactlyInAnyOrderElementsOf(ready));
    weft.run("scale", "site", "0");
    assertThat(get(url)).startsWith("503 ").contains("site/web");
    weft.run("kill", "site");
    assertThat(readyInLastLine(watch.exitsWith(0))).isEmpty();
  }

  @Test
  @Tag("slow")
  void aUserWaitsForItsServiceAndKeepsTheAddressThroughANewDeploy() {
    weft.write(
        "user.yaml",
        "{name: user, services: {main: {command: [sh, -c, 'echo $WEFT_SERVICE_FILES_HTTP; exec sleep 600'], uses: [store/files]}}}");
    weft.run("submit", "user.yaml");
    Eventually.holds(
        () -> assertThat(weft.run("why", "user")).contains("main waits for store/files"));

    String store = "{name: store, services: {files: {%s, %s}}}";
    submit(store.formatted(SERVER.formatted("one"), QUICK_CHECK)).exitsWith(0);
    String url =
        "http://"
            + Eventually.gives(() -> weft.run("logs", "user"), log -> assertThat(log).isNotBlank())
                .strip();
    assertThat(weft.json("endpoints", "store", "--json").at("/0/url").asText()).isEqualTo(url);
    assertThat(get(url)).isEqualTo("200 one");

    weft.run("kill", "store");
    submit(store.formatted(SERVER.formatted("two"), QUICK_CHECK)).exitsWith(0);
    Eventually.holds(() -> assertThat(get(url)).isEqualTo("200 two"));
  }

  @Test
  @Tag("slow")
  void aPortThatAnotherProgramHasIsReportedAndTakenOnceItIsFree() throws IOException {
    int port = Ports.free();
    try (ServerSocket other = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      assertThat(
              submit(
                      "{name: late, services: {web: {%s, expose: %d}}}"
                          .formatted(SERVER.formatted("here"), other.getLocalPort()))
                  .exitsWith(1)
                  .err())
          .contains("is ready, but", "cannot serve port " + port);
    }

    Eventually.holds(
        () -> assertThat(api.get("/apps/late").at("/rollout/exposure/problems")).isEmpty());
    assertThat(get("http://127.0.0.1:" + port)).isEqualTo("200 here");
    submit(
            "{name: second, services: {web: {%s, expose: %d}}}"
                .formatted(SERVER.formatted("no"), port))
        .refuses(1, "late (app-", "exposes *:" + port);
    submit(
            "{name: third, services: {web: {%s, expose: %d}}}"
                .formatted(SERVER.formatted("no"), URI.create(api.url()).getPort()))
        .refuses(1, "port " + URI.create(api.url()).getPort());
  }

  private Running submit(String spec) {
    weft.write("spec.yaml", spec);
    return weft.start("submit", "spec.yaml", "--wait");
  }

  private String get(String url) {
    HttpResponse<String> response =
        client
            .sendAsync(
                HttpRequest.newBuilder(URI.create(url)).build(),
                HttpResponse.BodyHandlers.ofString())
            .join();
    return response.statusCode() + " " + response.body().strip();
  }

  private static List<String> readyInLastLine(Running watch) {
    List<String> lines = watch.out().lines().toList();
    List<JsonNode> instances = Api.items(Api.parse(lines.get(lines.size() - 1)).at("/0/instances"));
    return Api.field(
        instances.stream().filter(each -> each.path("ready").asBoolean()).toList(), "id");
  }
}
