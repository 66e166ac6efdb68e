package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Hosts;
import io.weft.it.support.Needs;
import io.weft.it.support.Processes;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.Shoppers;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The example shop on three nodes, each in a network namespace of its own, with TLS between the
 * daemons and on the shop's port. Its visitors know one address.
 */
@Tag("faults")
class ShopIT {
  private static final String PASSWORD = "it's a $ecret";
  private static final String PORT = "8443";
  private static final String SPEC = "shop/shop.yaml";
  private static final int ORDERS_PER_STEP = 3;

  @RegisterExtension final Weft weft = new Weft();

  private Hosts hosts;
  private ReplicatedCluster cluster;
  private String app;
  private Running shoppers;

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void visitorsOrderThroughUpdatesAndFaults() throws IOException {
    Stream.of("pg_isready", "psql", "openssl", "curl").forEach(Needs::program);
    Needs.that(Files.isDirectory(Path.of("/usr/lib/postgresql")), "needs Debian's PostgreSQL");
    hosts = new Hosts(weft, 7);
    try (ReplicatedCluster started = new ReplicatedCluster(weft, hosts, "witness", 3, "")) {
      cluster = started;
      deploy();
      String dbNode = ready("db").get(0).get("node").asText();
      List<String> others = new ArrayList<>(cluster.nodes());
      others.remove(dbNode);
      String entry = others.remove(0);
      startShoppers(entry);

      updateAndRollBack(entry);
      step("a drain", () -> drain(others.get(0)));
      step("a drain of the database's node", () -> drainInVain(dbNode));
      step("a restart of every NodeManager", this::restartNodes);
      step("a takeover", this::crashActiveManager);
      assertEveryOrderIsStored();

      recovers(this::postmaster);
      recovers(() -> proxyOn(entry));
      assertEveryOrderIsStored();
    }
  }

  private void deploy() {
    weft.exec("cp", "-r", Weft.DISTRIBUTION + "/examples/shop", "shop").exitsWith(0);
    edit("expose: 8080", "expose: {port: " + PORT + ", tls: shop-tls}");
    // No version fails here, so none needs a long trial. TutorialsIT runs the spec as it is.
    edit("instances: 2", "instances: 2\n    probation: 1s");
    edit("check: {http: /}", "check: {http: /, every: 500ms}");
    String names =
        cluster.nodes().stream()
            .map(node -> "IP:" + cluster.address(node))
            .collect(Collectors.joining(","));
    shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop"
            + " -keyout key.pem -out shop.pem -addext subjectAltName=$1",
        names);
    shell("cat key.pem shop.pem | \"$0\" secret set shop-tls");
    shell("echo \"$1\" | \"$0\" secret set db-password", PASSWORD);
    weft.run("submit", SPEC, "--wait");
    app = weft.json("status", "shop", "--json").get("id").asText();
  }

  private void startShoppers(String entry) {
    shoppers =
        hosts.exec(
            0,
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Shoppers.class.getName(),
            cluster.address(entry),
            PORT,
            "shop.pem");
    step("the start", () -> {});
  }

  private void updateAndRollBack(String entry) {
    edit("Welcome to the shop", "Everything must go");
    step("an update of the banner", () -> replaces(List.of("web"), "submit", SPEC, "--wait"));
    assertThat(banner(entry)).isEqualTo("Everything must go");

    edit("Everything must go", "New jars");
    String jar = Path.of(System.getProperty("java.home"), "bin/jar").toString();
    Stream.of("shop/target/shop.jar", "shop/target/shop-worker.jar")
        .forEach(file -> weft.exec(jar, "uf", file, SPEC).exitsWith(0));
    List<String> both = List.of("web", "worker");
    step("an update of both jars", () -> replaces(both, "submit", SPEC, "--wait"));
    assertThat(banner(entry)).isEqualTo("New jars");

    step("a rollback", () -> replaces(both, "rollback", "shop"));
    assertThat(banner(entry)).isEqualTo("Everything must go");
  }

  private void replaces(List<String> services, String... command) {
    List<JsonNode> before = ready();
    weft.run(command);
    assertThat(Api.field(ready(), "id"))
        .hasSameSizeAs(before)
        .filteredOn(Api.field(before, "id")::contains)
        .containsExactlyElementsOf(
            Api.field(
                before.stream().filter(each -> !services.contains(serviceOf(each))).toList(),
                "id"));
  }

  private void drain(String node) {
    assertThat(Api.field(ready(), "node")).contains(node);
    weft.run("nodes", "drain", node);
    Eventually.holds(() -> assertThat(Api.field(ready(), "node")).hasSize(5).doesNotContain(node));
    weft.run("nodes", "resume", node);
  }

  private void drainInVain(String dbNode) {
    JsonNode database = ready("db").get(0);
    String volume = weft.json("volumes", "--json").get(0).get("name").asText();
    Running drain = weft.start("nodes", "drain", dbNode).exitsWith(0);
    assertThat(drain.out() + drain.err()).contains(volume);
    Eventually.holds(
        () -> assertThat(Api.field(ready(), "node")).hasSize(5).containsOnlyOnce(dbNode));
    weft.run("nodes", "resume", dbNode);
    assertThat(ready("db").get(0).get("id")).isEqualTo(database.get("id"));
  }

  private void restartNodes() {
    List<String> before = Api.field(ready(), "id");
    cluster.stop(cluster.nodes());
    cluster.nodes().stream().map(cluster::start).toList().forEach(Running::awaitReady);
    assertThat(Api.field(ready(), "id")).isEqualTo(before);
  }

  private void crashActiveManager() {
    String active = cluster.awaitWhole();
    cluster.crash(List.of(active));
    cluster.awaitActive(cluster.managersBut(active));
  }

  /** Does something under the visitors' feet, which none of them may notice. */
  private void step(String name, Runnable action) {
    System.out.printf("%s took %.0f ms%n", name, Timing.millis(action));
    awaitOrders();
    assertThat(lines("failed")).as("requests that failed through " + name).isEmpty();
    assertThat(lines("wrong")).as("sessions through " + name).isEmpty();
  }

  private void recovers(LongSupplier victim) {
    long pid = victim.getAsLong();
    Processes.crash(pid);
    awaitOrders();
    assertThat(victim.getAsLong()).isNotEqualTo(pid);
    assertThat(lines("wrong")).isEmpty();
  }

  private void awaitOrders() {
    Map<String, Long> before = ordersByShopper();
    Eventually.holds(
        () ->
            assertThat(ordersByShopper())
                .as("%s", shoppers)
                .hasSize(Shoppers.COUNT)
                .allSatisfy(
                    (shopper, count) ->
                        assertThat(count)
                            .isGreaterThan(before.getOrDefault(shopper, 0L) + ORDERS_PER_STEP)));
  }

  private Map<String, Long> ordersByShopper() {
    return lines("ordered").stream()
        .collect(
            Collectors.groupingBy(
                order -> order.substring(0, order.indexOf('-')), Collectors.counting()));
  }

  private void assertEveryOrderIsStored() {
    Set<String> acknowledged = Set.copyOf(lines("ordered"));
    JsonNode database = ready("db").get(0);
    List<String> stored =
        shell(
                "PGPASSWORD=$1 psql -h $2 -p $3 -U shop -At -c \"$4\" postgres",
                PASSWORD,
                database.get("host").asText(),
                database.at("/ports/pg").asText(),
                "SELECT key || ' ' || replace(items::text, ' ', '') FROM orders")
            .lines()
            .toList();
    System.out.println(acknowledged.size() + " orders were acknowledged");
    assertThat(acknowledged).isNotEmpty().allMatch(Set.copyOf(stored)::contains, "stored");
  }

  private long postmaster() {
    ProcessHandle script = ProcessHandle.of(ready("db").get(0).get("pid").asLong()).orElseThrow();
    return script.children().findFirst().orElseThrow().pid();
  }

  private long proxyOn(String node) {
    return Api.items(weft.json("status", "proxy", "--json").get("containers")).stream()
        .filter(each -> each.get("node").asText().equals(node))
        .filter(each -> each.get("role").asText().equals("task"))
        .filter(each -> each.get("state").asText().equals("RUNNING"))
        .findFirst()
        .orElseThrow()
        .get("pid")
        .asLong();
  }

  private String banner(String node) {
    return shell("curl -fsS --cacert shop.pem https://$1:$2/", cluster.address(node), PORT).strip();
  }

  /** The rest of each whole line that the visitors have begun with this word. */
  private List<String> lines(String word) {
    String printed = shoppers.out();
    return printed
        .substring(0, printed.lastIndexOf('\n') + 1)
        .lines()
        .filter(line -> line.startsWith(word + " "))
        .map(line -> line.substring(word.length() + 1))
        .toList();
  }

  /**
   * A command would start a JVM for each look. The witness is never killed, and passes requests on.
   */
  private List<JsonNode> ready() {
    return Eventually.gives(() -> cluster.api("witness").ready(app), answered -> {});
  }

  private List<JsonNode> ready(String service) {
    return ready().stream().filter(each -> serviceOf(each).equals(service)).toList();
  }

  private static String serviceOf(JsonNode container) {
    return container.at("/task/name").asText();
  }

  private void edit(String text, String replacement) {
    assertThat(cluster.read(SPEC)).contains(text);
    weft.write(SPEC, cluster.read(SPEC).replace(text, replacement));
  }

  /** Runs a line on the user's host, with the {@code weft} command as {@code $0}. */
  private String shell(String line, String... arguments) {
    List<String> command =
        new ArrayList<>(List.of("sh", "-ec", line, Weft.DISTRIBUTION + "/bin/weft"));
    command.addAll(List.of(arguments));
    return hosts.exec(0, command.toArray(String[]::new)).exitsWith(0).out();
  }
}
