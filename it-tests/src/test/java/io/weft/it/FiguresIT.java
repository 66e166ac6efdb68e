package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Counted;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Known traffic through a proxy and a bus, and the figures that come of it. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FiguresIT {
  private final Weft weft = new Weft();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private Api api;

  @BeforeAll
  void sendFiftyRequestsOfWhichTenFail() throws Exception {
    api = weft.dev("--memory", "4GiB", "--cpus", "4");
    int port = Ports.free();
    Jars.write(weft.path("shop.jar"), Jars.verticles());
    weft.write(
        "shop.yaml",
        """
        name: shop
        services:
          front: {jar: shop.jar, verticle: %1$s, ports: [http], expose: %2$d}
          back: {jar: shop.jar, verticle: %1$s, instances: 2}
        """
            .formatted(Counted.class.getName(), port));
    weft.run("submit", "shop.yaml", "--wait");
    for (int number = 0; number < 50; number++) {
      boolean bad = number % 5 == 0;
      URI url = URI.create("http://127.0.0.1:" + port + (bad ? "/bad" : "/good"));
      assertThat(send(HttpRequest.newBuilder(url)).statusCode()).isEqualTo(bad ? 500 : 200);
    }
    Eventually.holds(
        () ->
            assertThat(scrape())
                .contains(
                    series("requests_total", "front") + "50.0\n",
                    series("bus_messages_total", "back") + "50.0\n",
                    series("bus_errors_total", "back") + "10.0\n",
                    series("bus_latency_seconds_count", "back") + "50\n",
                    series("memory_bytes", "back")));
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void theScrapeHasTheExactCounts() throws Exception {
    assertThat(scrape())
        .contains(
            series("errors_total", "front") + "10.0\n",
            series("latency_seconds_count", "front") + "50\n",
            series("bus_messages_total", "front") + "0.0\n",
            series("instances_ready", "back") + "2.0\n")
        .doesNotContain(series("requests_total", "back"));
  }

  @Test
  void promtoolObjectsOnlyToTwoOfMicrometersStandardNames() throws Exception {
    Path promtool = Needs.program("promtool");
    weft.write("scrape.txt", scrape());

    // Dashboards for JVMs expect these names. The status 3 stands for objections to style alone.
    assertThat(
            weft.exec("sh", "-c", promtool + " check metrics < scrape.txt")
                .exitsWith(3)
                .err()
                .lines())
        .map(line -> line.split(" ")[0])
        .containsExactly("process_cpu_time_ns_total", "system_cpu_count");
  }

  @Test
  void theStatusHasTheRecentFiguresAndAListingHasNone() {
    JsonNode figures = weft.json("status", "shop", "--json").get("figures");

    assertThat(figures.at("/0/http/count").asInt()).isEqualTo(50);
    assertThat(figures.at("/1/bus/errors").asInt()).isEqualTo(10);
    assertThat(figures.at("/1").has("http")).isFalse();
    assertThat(weft.run("status", "shop").replaceAll(" +", " "))
        .containsPattern("\nfront 1 1 [0-9.]+ 20% \\S+s \\S+s 0 - - ")
        .containsPattern("\nback 1 2 - - - - [0-9.]+ 20% \\S+s .*MiB\n");
    assertThat(api.get("/apps").findValues("figures")).isEmpty();
  }

  private static String series(String name, String service) {
    return "weft_service_%s{app=\"shop\",service=\"%s\",user=\"%s\",version=\"1\"} "
        .formatted(name, service, System.getProperty("user.name"));
  }

  private String scrape() throws Exception {
    return send(HttpRequest.newBuilder(URI.create(api.url() + "/metrics"))
            .header("Authorization", "Bearer " + api.token()))
        .body();
  }

  private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
