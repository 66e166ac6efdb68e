package io.weft.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real Prometheus on loopback, which runs from the distribution's settings and rules. */
public final class Prometheus {
  private final HttpClient http = HttpClient.newHttpClient();
  private final String address = "127.0.0.1:" + Ports.free();

  /** Changes only the three ResourceManagers' addresses, and the intervals. */
  public Prometheus(Weft weft, List<String> managers, String token, Path authority)
      throws IOException {
    Path shipped = Weft.DISTRIBUTION.resolve("config/prometheus");
    String settings = Files.readString(shipped.resolve("prometheus.yml")).replace("15s", "1s");
    for (int index = 0; index < managers.size(); index++) {
      settings = settings.replace("10.0.0." + (index + 1) + ":7700", managers.get(index));
    }
    assertThat(settings).as("addresses beyond loopback").doesNotContain("10.0.0.");
    weft.write("prometheus/prometheus.yml", settings);
    weft.write("prometheus/weft.token", token + "\n");
    Files.copy(authority, weft.path("prometheus/ca.pem"));
    Files.copy(shipped.resolve("weft-alerts.yml"), weft.path("prometheus/weft-alerts.yml"));
    weft.exec(
        "prometheus",
        "--config.file=prometheus/prometheus.yml",
        "--storage.tsdb.path=prometheus/data",
        "--web.listen-address=" + address);
  }

  /** Waits until a query has a number among its values, and returns its series. */
  public List<JsonNode> await(String query) {
    return Eventually.gives(
        () -> query(query),
        series ->
            assertThat(series)
                .as(query)
                .anyMatch(each -> !each.at("/value/1").asText().equals("NaN")));
  }

  public List<JsonNode> query(String query) {
    return Api.items(get("query?query=" + URLEncoder.encode(query, UTF_8)).get("result"));
  }

  /** What Grafana asks for a variable's {@code label_values}. */
  public List<JsonNode> labelValues(String selector, String label) {
    return Api.items(
        get("label/" + label + "/values?match%5B%5D=" + URLEncoder.encode(selector, UTF_8)));
  }

  public List<JsonNode> rules() {
    return get("rules").findParents("query");
  }

  private JsonNode get(String path) {
    try {
      HttpResponse<String> reply =
          http.send(
              HttpRequest.newBuilder(URI.create("http://" + address + "/api/v1/" + path))
                  .timeout(Eventually.PATIENCE)
                  .build(),
              HttpResponse.BodyHandlers.ofString());
      assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
      return Api.parse(reply.body()).required("data");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
