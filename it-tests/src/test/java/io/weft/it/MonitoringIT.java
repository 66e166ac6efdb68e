package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Jars;
import io.weft.it.support.Needs;
import io.weft.it.support.Ports;
import io.weft.it.support.Processes;
import io.weft.it.support.Prometheus;
import io.weft.it.support.Running;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * A real Prometheus, with the shipped settings, on a cluster that has TLS and only IPv6 addresses.
 */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitoringIT {
  private static final String SPEC =
      """
      name: shop
      services:
        web:
          jar: shop.jar
          verticle: Orders
          libs: [lib]
          ports: [http, metrics]
          expose: %d
          autoscale: {min: 0, max: 1, requests: 20, idle: 3s}
          vertxOptions: %2$s
        old:
          jar: shop.jar
          verticle: Orders
          libs: [lib, old-jackson.jar]
          ports: [http, metrics]
          vertxOptions: %2$s
        own: {jar: shop.jar, verticle: OwnRegistry, libs: [lib], ports: [metrics]}
        plain: {command: [sleep, '600'], ports: [http], memory: 16MiB}
      """;
  private static final String OPTIONS =
      "{metricsOptions: {enabled: true, prometheusOptions: {enabled: true, startEmbeddedServer: true,"
          + " embeddedServerOptions: {host: '${WEFT_HOST}', port: '${WEFT_PORT_METRICS}'}}}}";
  private static final Pattern SELECTOR = Pattern.compile("weft_\\w+(\\{[^}]*})?");
  private static final Pattern LABEL_VALUES = Pattern.compile("label_values\\((.+), (\\w+)\\)");

  private final Weft weft = new Weft();
  private List<String> managers;
  private String token;
  private Prometheus prometheus;
  private Running traffic;

  @BeforeAll
  void start() throws IOException {
    Stream.of("prometheus", "curl").forEach(Needs::program);
    Needs.that(
        NetworkInterface.getByInetAddress(InetAddress.getByName("::1")) != null, "needs IPv6");
    startCluster();
    token = weft.run("token", "create", "--user", "prometheus", "--role", "monitor").strip();
    prometheus = new Prometheus(weft, managers, token, weft.path("home/ca.pem"));
    int port = Ports.free();
    weft.write("shop.yaml", SPEC.formatted(port, OPTIONS));
    // The traffic begins first, so that 'web' is never idle.
    traffic =
        weft.exec(
            "sh",
            "-c",
            "while sleep 0.2; do curl -s --noproxy '*' \"$0\"; done",
            "http://[::1]:" + port);
    weft.run("submit", "shop.yaml", "--wait");
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Test
  void aVerticlesOwnMetersAndVertxsAreFoundWithItsLabels() {
    JsonNode labels = prometheus.await("orders_total{service='web'} > 0").get(0).get("metric");

    assertThat(Stream.of("app", "version", "index", "node").map(name -> labels.path(name).asText()))
        .containsExactly("shop", "1", "0", "node1");
    assertThat(labels.path("user").asText())
        .isEqualTo(weft.json("status", "shop", "--json").get("user").asText());
    prometheus.await("vertx_http_server_requests_total{service='web', code='200'} > 0");
  }

  @Test
  void theyAreAlsoFoundInJarsThatHaveAClassLoaderOfTheirOwn() {
    prometheus.await("orders_total{service='old'} > 0");
    prometheus.await("vertx_eventbus_received_total{service='old', side='remote'} > 0");
  }

  @Test
  void aVerticlesOwnRegistryIsFoundOnAFreshJvmAndOnASpare() {
    List<Long> spares =
        Eventually.gives(
            () -> Processes.spareJvmsIn(weft.path("home/nm")),
            found -> assertThat(found).isNotEmpty());
    weft.run("scale", "shop", "2", "--service", "own");

    prometheus.await("sum(starts_total{service='own'}) == 2");
    assertThat(Api.items(weft.json("status", "shop", "--json").get("containers")))
        .filteredOn(each -> spares.contains(each.path("pid").asLong()))
        .extracting(each -> each.at("/task/name").asText())
        .containsExactly("own");
    assertThat(prometheus.query("weft_forged_total")).isEmpty();
  }

  @Test
  void everyMemberListsTheTargetsButOnlyOfAppsThatTheCallerMaySee() {
    String stranger = weft.run("token", "create", "--user", "stranger").strip();

    for (String manager : managers) {
      assertThat(targets(manager, token).findValuesAsText("service"))
          .containsOnly("web", "old", "own");
      assertThat(targets(manager, stranger)).isEmpty();
    }
  }

  @Test
  void everyQueryOfTheDashboardHasData() throws IOException {
    JsonNode dashboard =
        Api.parse(Files.readString(Weft.DISTRIBUTION.resolve("config/grafana/weft.json")));
    prometheus.await("weft_service_requests_total > 0");
    // The panel of exits shows only the causes that occur.
    weft.run("run", "--", "true");
    Map<String, String> variables = new TreeMap<>(Map.of("$__rate_interval", "5m"));
    for (JsonNode variable : dashboard.at("/templating/list")) {
      if (variable.get("type").asText().equals("query")) {
        Matcher query = LABEL_VALUES.matcher(fill(variable.get("query").asText(), variables));
        assertThat(query.matches()).as("%s", variable).isTrue();
        List<JsonNode> values = prometheus.labelValues(query.group(1), query.group(2));
        assertThat(values).as("%s", variable).isNotEmpty();
        // A service without traffic has no share of errors and no latency.
        variables.put(
            "$" + variable.get("name").asText(),
            query.group(2).equals("service") ? "web" : values.get(values.size() - 1).asText());
      }
    }

    List<JsonNode> targets = dashboard.findParents("expr");
    assertThat(targets).isNotEmpty();
    for (JsonNode target : targets) {
      JsonNode labels =
          prometheus.await(fill(target.get("expr").asText(), variables)).get(0).get("metric");
      assertThat(
              Pattern.compile("\\{\\{(\\w+)}}")
                  .matcher(target.path("legendFormat").asText())
                  .results())
          .as("the legend of %s", target)
          .allMatch(label -> labels.has(label.group(1)));
    }
  }

  @Test
  void everyMetricThatARuleNamesExists() {
    prometheus.await("weft_rm_active == 1");
    List<JsonNode> rules = prometheus.rules();

    assertThat(rules).isNotEmpty().noneMatch(rule -> rule.has("lastError"));
    rules.stream()
        .flatMap(rule -> SELECTOR.matcher(rule.get("query").asText()).results())
        .map(MatchResult::group)
        .distinct()
        .forEach(prometheus::await);
  }

  /** This comes last, since the other tests need the traffic. */
  @Test
  @Order(Integer.MAX_VALUE)
  void scrapesKeepNoServiceAwake() {
    prometheus.await("up{service='web'} == 1");
    traffic.signal("TERM").finish();

    prometheus.await("weft_service_instances_wanted{service='web'} == 0");
    Eventually.holds(
        () ->
            assertThat(targets(managers.get(0), token).findValuesAsText("service"))
                .containsOnly("old", "own"));
  }

  private void startCluster() throws IOException {
    weft.run(
        "init",
        "--cluster",
        "test-" + UUID.randomUUID().toString().substring(0, 8),
        "--port",
        "" + Ports.freeRange(23),
        "--host",
        "[::1],[::1]",
        "--witness",
        "[::1]");
    weft.write(
        "home/nm.yaml",
        Files.readString(weft.path("home/nm.yaml"))
            + Weft.AS_TESTER
            + "id: node1\nmemory: 4GiB\ncpus: 8\ncontainers: {spareJvmMemory: 256MiB}\n");
    weft.stopContainersAfterwards(weft.path("home/nm"));
    List<Running> members =
        Stream.of("rm1", "rm2", "witness")
            .map(
                name ->
                    weft.start(
                        "start", name.replaceAll("\\d", ""), "--config", "home/" + name + ".yaml"))
            .toList();
    Running node = weft.start("start", "nm", "--config", "home/nm.yaml");
    buildJars();
    managers = members.stream().map(each -> URI.create(each.awaitReady()).getAuthority()).toList();
    node.awaitReady();
  }

  private void buildJars() throws IOException {
    List<Path> libraries = new ArrayList<>(Jars.libraries("(micrometer|prometheus)-.*"));
    libraries.add(Weft.PROJECT.resolve("it-tests/target/dependency/vertx-micrometer-metrics.jar"));
    Files.createDirectory(weft.path("lib"));
    for (Path library : libraries) {
      Files.copy(library, weft.path("lib").resolve(library.getFileName()));
    }
    Path sources = Weft.PROJECT.resolve("it-tests/src/test/frameworks/micrometer");
    Path tools = Path.of(System.getProperty("java.home"), "bin");
    weft.exec(
            tools + "/javac",
            "-cp",
            "lib/*:" + Weft.DISTRIBUTION + "/lib/*",
            "-d",
            "classes",
            sources + "/Orders.java",
            sources + "/OwnRegistry.java")
        .exitsWith(0);
    weft.exec(tools + "/jar", "cf", "shop.jar", "-C", "classes", ".").exitsWith(0);
    Jars.write(weft.path("old-jackson.jar"), Jars.oldJackson());
  }

  private JsonNode targets(String manager, String token) {
    return Api.parse(
        weft.exec(
                "curl",
                "-fsS",
                "--noproxy",
                "*",
                "--cacert",
                "home/ca.pem",
                "-H",
                "Authorization: Bearer " + token,
                "https://" + manager + "/api/v1/prometheus/targets")
            .exitsWith(0)
            .out());
  }

  private static String fill(String query, Map<String, String> variables) {
    return StringUtils.replaceEach(
        query,
        variables.keySet().toArray(String[]::new),
        variables.values().toArray(String[]::new));
  }
}
