package io.weft.web;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.weft.protocol.Caller;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The services in a scrape: whose they are, and how many. */
class MetricsTest extends ServedApi {
  @Test
  void aScrapeShowsTheLiveServicesThatItsCallerMayManage() {
    deploy(
        """
        name: 'the "shop"'
        services:
          web: {command: [a], expose: 8080, ports: [http], autoscale: {min: 2, max: 8, requests: 5}}
          cron: {command: [b]}
        """);
    String web = "{app=\"the \\\"shop\\\"\",service=\"web\",user=\"owner\"";

    assertThat(scrape())
        .contains(
            "weft_service_instances_wanted" + web + "} 2.0",
            "weft_service_instances_max" + web + "} 8.0",
            "weft_service_waiting" + web + "} 0.0",
            "weft_service_crashes_total" + web + "} 0.0",
            "weft_service_requests_total" + web + ",version=\"1\"} 0.0",
            "weft_service_errors_total" + web + ",version=\"none\"} 0.0",
            "weft_service_latency_seconds_bucket" + web + ",version=\"1\",le=\"+Inf\"} 0",
            "weft_services_omitted 0.0");
    assertThat(scrape().stream().filter(line -> line.contains("\"cron\"")))
        .as("no proxy leads to it, and it has no bus")
        .hasSize(5)
        .allMatch(line -> line.matches("weft_service_(instances_[wr]|crashes|cpus|memory).*"));

    become("stranger", Caller.Role.USER);
    assertThat(scrape()).noneMatch(line -> line.contains("shop"));
    become("root", Caller.Role.ADMIN);
    assertThat(scrape()).anyMatch(line -> line.contains("shop"));
    send("POST", "/api/v1/apps/app-1/kill", "");
    assertThat(scrape()).noneMatch(line -> line.contains("shop"));
  }

  @Test
  void aUserWithTooManyServicesPushesOutOnlyTheirOwn() {
    String hundred =
        IntStream.range(0, 100)
            .mapToObj(number -> "s" + number + ": {command: [a], instances: 0}")
            .collect(joining(", "));
    IntStream.range(0, 11)
        .forEach(app -> deploy("{name: a" + app + ", services: {" + hundred + "}}"));
    become("latecomer", Caller.Role.ADMIN);
    deploy("{name: late, services: {web: {command: [a]}}}");

    List<String> lines = scrape();

    assertThat(lines).contains("weft_services_omitted 200.0");
    assertThat(lines.stream().filter(line -> line.startsWith("weft_service_instances_wanted")))
        .hasSize(901)
        .anyMatch(line -> line.contains("latecomer"));
  }

  /** There is no node, so the app gets no container. */
  @Test
  void aQueuesWaitRisesWhileAnAppGetsNothingAndEndsWithIt() {
    deploy(SPEC);
    await().until(() -> longestWaitSeconds() > 0);

    send("POST", "/api/v1/apps/app-1/kill", "");
    assertThat(longestWaitSeconds()).isZero();
  }

  private double longestWaitSeconds() {
    return scrape().stream()
        .filter(line -> line.startsWith("weft_queue_wait_seconds"))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .max()
        .orElseThrow();
  }

  private void deploy(String spec) {
    assertThat(send("POST", "/api/v1/apps", spec))
        .satisfies(reply -> assertThat(reply.statusCode()).as(reply.body()).isEqualTo(201));
  }

  private List<String> scrape() {
    return send("GET", "/metrics", "").body().lines().toList();
  }
}
