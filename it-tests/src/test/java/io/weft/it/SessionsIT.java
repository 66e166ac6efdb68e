package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.SessionSite;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Vert.x Web's own session store with 100,000 sessions. The daemons have the default settings, and
 * the heap that Java gives them on a host with 2 GiB.
 */
@Tag("slow")
class SessionsIT {
  private static final int SESSIONS = 100_000;
  private static final int EXPIRING = 20_000;
  private static final int BYTES = 100;
  private static final Duration LONG = Duration.ofHours(1);

  @RegisterExtension final Weft weft = new Weft();
  private final SessionSite site = new SessionSite(weft);
  private final HttpClient browser =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .cookieHandler(new CookieManager())
          .build();
  private int visits;

  @BeforeEach
  void limitTheHeap() {
    weft.env.merge("WEFT_JAVA_OPTS", " -XX:MaxRAM=2g", String::concat);
  }

  @Test
  void sessionsOutliveATakeoverTheNodesRestartsAndANewJar() throws Exception {
    try (ReplicatedCluster cluster = new ReplicatedCluster(weft, null, "witness", 2, "")) {
      site.deploy(1, 2);
      // One request for them all would set a least speed, which a busy host does not reach.
      IntStream.range(0, 10).forEach(part -> site.login(SESSIONS / 10, BYTES, LONG));
      List<URI> instances = instances();
      visitEach(instances);

      cluster.crash(List.of(cluster.awaitWhole()));
      visitEach(instances);
      cluster.crash(cluster.nodes());
      cluster.nodes().forEach(cluster::start);
      visitEach(instances);

      site.deploy(2, 2);
      assertThat(instances()).doesNotContainAnyElementsOf(instances);
      visitEach(instances());
      assertThat(site.ask("keys")).isEqualTo("100001 100001");
    }
  }

  @Test
  void aDevClusterRunsJobsWhileSessionsExpire() throws Exception {
    Api api = weft.dev();
    site.deploy(1, 1);
    double millis = Timing.millis(() -> loginAllFor(LONG));
    assertThat(site.ask("size")).isEqualTo("" + EXPIRING);
    site.ask("clear");
    assertThat(site.ask("size")).isEqualTo("0");

    // The second time is quicker, so they are all alive when the first expires.
    loginAllFor(Duration.ofMillis((long) millis));
    Eventually.holds(
        () -> {
          api.awaitEnd(api.submit("tasks: {t: {command: ['true']}}"), "SUCCEEDED");
          assertThat(api.request(SessionSite.APP, "size0", "0")).isEqualTo("0");
        });
  }

  /** The handler saves a session after its response has left, unless it is told to flush. */
  @Test
  void anInstanceThatStopsFirstSavesTheSessionOfItsLastResponse() throws Exception {
    HandMadeCluster cluster = new HandMadeCluster(weft, "");
    cluster.startNode("node1", "cpus: 4").awaitReady();
    site.deploy(1, 1);
    JsonNode instance = cluster.api().ready(SessionSite.APP).get(0);
    URI url = instances().get(0);

    cluster.stopManager();
    assertThat(get(url.resolve("/visit"))).isEqualTo("1");
    Processes.signal(instance.get("pid").asLong(), "TERM");
    cluster.startManager();

    Eventually.holds(() -> assertThat(instances()).hasSize(1).doesNotContain(url));
    assertThat(get(instances().get(0).resolve("/visit"))).isEqualTo("2");
  }

  /** In parts, which set no least speed and expire together. */
  private void loginAllFor(Duration lifetime) {
    Instant end = Instant.now().plus(lifetime);
    for (int part = 0; part < 5; part++) {
      site.login(EXPIRING / 5, BYTES, Duration.between(Instant.now(), end));
    }
  }

  private void visitEach(List<URI> instances) throws Exception {
    assertThat(instances).hasSize(2);
    for (int round = 0; round < 10; round++) {
      for (URI instance : instances) {
        assertThat(get(instance.resolve("/flushed"))).isEqualTo("" + ++visits);
      }
    }
  }

  private String get(URI url) throws Exception {
    return browser
        .send(
            HttpRequest.newBuilder(url).timeout(Eventually.PATIENCE).build(),
            HttpResponse.BodyHandlers.ofString())
        .body();
  }

  private List<URI> instances() {
    return Api.items(weft.json("status", SessionSite.APP, "--json").get("containers")).stream()
        .filter(each -> each.get("ready").asBoolean())
        .map(
            each ->
                URI.create("http://" + each.get("host").asText() + ":" + each.at("/ports/http")))
        .toList();
  }
}
