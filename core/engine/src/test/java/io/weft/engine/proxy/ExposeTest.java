package io.weft.engine.proxy;

import static io.weft.engine.proxy.ProxyDriver.app;
import static io.weft.engine.proxy.ProxyDriver.exposing;
import static io.weft.engine.proxy.ProxyDriver.service;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Expose;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.protocol.SecretId;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.report.EndpointReport;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.report.RolloutReport;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExposeTest {
  private static final AppSpec SHOP = exposing("shop", Expose.http(8080, "http"));

  private final ProxyDriver driver = new ProxyDriver("n1", "n2");
  private final EngineHarness cluster = driver.cluster;

  @Test
  void proxiesRunOnEveryNodeOnlyWhileAPortIsExposed() {
    driver.addInstance(driver.deploy(app("plain", service("web", "http"))), "web", 0);
    assertThat(driver.tables).isEmpty();

    AppId shop = driver.deploy(SHOP);
    ContainerId instance = driver.addInstance(shop, "web", 0);
    assertThat(driver.tables)
        .containsOnlyKeys("n1", "n2")
        .allSatisfy(
            (node, table) -> {
              assertThat(table.routes()).containsOnlyKeys("*:8080");
              assertThat(table.backends()).containsOnlyKeys(instance);
            });

    driver.remove(shop);
    assertThat(driver.stopped).contains(driver.proxyOn("n1"), driver.proxyOn("n2"));
    assertThat(cluster.report(cluster.idOf("proxy")).state()).isEqualTo(AppState.SUCCEEDED);
  }

  @Test
  void aProxyStartsOnAFullNodeAndStaysOnADrainedOne() {
    cluster.ask(cluster.submit("job"), "t", 8, EngineHarness.gib(1));
    driver.deploy(SHOP);
    assertThat(driver.tables).containsOnlyKeys("n1", "n2");

    cluster.drain(ClusterDriver.ADMIN, "n1", 0);
    driver.settle();
    cluster.state().node("n1").containers().stream()
        .filter(driver.stopped::contains)
        .toList()
        .forEach(driver::exit);

    assertThat(cluster.state().node("n1").containers()).containsExactly(driver.proxyOn("n1"));
    assertThat(cluster.reports().report(cluster.state().node("n1")).state())
        .isEqualTo(NodeReport.State.DRAINED);
  }

  @Test
  void anInstanceStopsOnlyOnceEveryProxyHasDroppedItAndItsRequestsHaveFinished() {
    ContainerId instance = driver.addInstance(driver.deploy(SHOP), "web", 0);
    driver.silent.add("n1");
    driver.busy.put("n2", List.of(instance));

    driver.stop(instance);
    assertThat(driver.tables.values()).allMatch(table -> table.backends().isEmpty());
    driver.busy.clear();
    driver.report("n2");
    assertThat(driver.stopped).isEmpty();

    driver.busy.put("n1", List.of(instance));
    driver.report("n1");
    assertThat(driver.stopped).isEmpty();

    driver.busy.clear();
    driver.report("n1");
    assertThat(driver.stopped).containsExactly(instance);
  }

  @Test
  void aSilentProxyHoldsAStopForTwoThirdsOfTheGraceAndNoOtherAppsStop() {
    ContainerId other =
        driver.addInstance(driver.deploy(app("plain", service("web", "http"))), "web", 0);
    ContainerId instance = driver.addInstance(driver.deploy(SHOP), "web", 0);
    driver.silent.add("n1");

    driver.stop(instance);
    driver.stop(other);
    driver.elapse(3);
    assertThat(driver.stopped).containsExactly(other);
    driver.elapse(1);
    assertThat(driver.stopped).contains(instance);
  }

  @Test
  void aNewEngineSendsTheWholeTableAndWaitsForProxiesThatHaveNotJoined() {
    AppId shop = driver.deploy(SHOP);
    ContainerId leaving = driver.addInstance(shop, "web", 0);
    ContainerId staying = driver.addInstance(shop, "web", 1);
    String own = cluster.nodeOf(leaving);
    String other = own.equals("n1") ? "n2" : "n1";
    driver.silent.add(other);
    driver.stop(leaving);

    cluster.restart();
    driver.silent.clear();
    driver.tables.put(own, new ProxyTable());
    driver.rejoin(own);
    assertThat(driver.tables.get(own).backends()).containsOnlyKeys(staying);
    assertThat(driver.stopped).isEmpty();

    driver.rejoin(other);
    assertThat(driver.stopped).containsExactly(leaving);
  }

  @Test
  void aProxyThatKeepsFailingIsRestartedAfterPausesAndIsReported() {
    AppId shop = driver.deploy(SHOP);
    driver.exit(driver.proxyOn("n1"));
    assertThat(driver.proxyOn("n1")).isNotNull();

    driver.exit(driver.proxyOn("n1"));
    assertThat(driver.proxyOn("n1")).isNull();
    assertThat(exposureOf(shop).problems()).containsExactly("the proxy on n1 exited with code 1");

    driver.elapse(1);
    assertThat(exposureOf(shop)).isEqualTo(new RolloutReport.Exposure(false, List.of()));
  }

  @Test
  void theProxiesAppDoesNotGrowWithTheirFailures() {
    driver.deploy(SHOP);
    for (int failure = 0; failure < 220; failure++) {
      driver.exit(driver.proxyOn("n1"));
      while (driver.proxyOn("n1") == null) {
        cluster.tick(2000);
        Stream.of("n1", "n2").forEach(cluster::send);
        driver.settle();
      }
    }
    assertThat(cluster.state().app(cluster.idOf("proxy")).containers().all()).hasSizeLessThan(130);
  }

  @Test
  void killedProxiesAreStartedAgainOnceTheyHaveEnded() {
    driver.deploy(SHOP);
    AppId first = cluster.idOf("proxy");

    driver.remove(first);

    assertThat(cluster.idOf("proxy")).isNotEqualTo(first);
    assertThat(cluster.liveTasks(cluster.idOf("proxy")))
        .extracting(Container::node)
        .containsExactly("n1", "n2");
  }

  @Test
  void aRolloutIsPendingUntilTheProxiesHaveItAndNamesAPortThatAHostCannotServe() {
    AppId shop = driver.deploy(SHOP);
    driver.silent.add("n2");
    driver.addInstance(shop, "web", 0);
    assertThat(exposureOf(shop).pending()).isTrue();

    driver.problems.put("n2", Map.of(8080, "it is taken"));
    driver.report("n2");
    assertThat(exposureOf(shop))
        .isEqualTo(
            new RolloutReport.Exposure(
                false, List.of("the proxy on n2 cannot serve port 8080: it is taken")));

    // On one host, it is the other node's proxy that has the port.
    driver.networks.put("n2", "n1");
    driver.rejoin("n2");
    driver.report("n2");
    assertThat(exposureOf(shop).problems()).isEmpty();
  }

  @Test
  void theOldRouteStaysUntilAnUpdateIsAccepted() {
    AppId shop =
        driver.deploy(exposing("shop", Expose.http(8080, "http"), Expose.http(8081, "http")));
    driver.addInstance(shop, "web", 0);
    driver.accept(shop);

    driver.deploy(
        app("shop", service("front", "www").withExpose(List.of(Expose.http(8080, "www")))));
    Map<String, Route> routes = driver.tables.get("n1").routes();
    assertThat(routes).containsOnlyKeys("*:8080", "*:8081");
    assertThat(routes.get("*:8080").targets())
        .containsExactly(
            new Route.Target(shop, "front", "www", 0), new Route.Target(shop, "web", "http", 0));

    driver.addInstance(shop, "front", 0);
    driver.accept(shop);
    assertThat(routes).containsOnlyKeys("*:8080");
    assertThat(driver.tables.get("n1").backends().values())
        .extracting(Backend::service)
        .containsExactly("front");
  }

  @Test
  void endpointsListTheAddressesAndTheInstances() {
    AppId shop =
        driver.deploy(
            exposing(
                "shop",
                Expose.http(8080, "http"),
                new Expose(
                    80,
                    "http",
                    Expose.Protocol.HTTP,
                    "shop.example.org",
                    "/api/",
                    null,
                    List.of())));
    ContainerId instance = driver.addInstance(shop, "web", 0);
    driver.silent.add("n1");
    driver.stop(instance);

    assertThat(cluster.reports().endpoints(cluster.state().app(shop)))
        .containsExactly(
            new EndpointReport(
                "web",
                "http",
                "http://n1:8080",
                List.of("http://n1:8080", "http://shop.example.org:80/api"),
                List.of(
                    new EndpointReport.Instance(
                        instance,
                        cluster.nodeOf(instance),
                        20_000 + (int) instance.number(),
                        false))));
  }

  private RolloutReport.Exposure exposureOf(AppId app) {
    return cluster.report(app).rollout().exposure();
  }

  @Test
  void aChangedCertificateReachesTheProxiesWithoutARestart() {
    AppSpec secure =
        exposing(
            "shop", new Expose(443, "http", Expose.Protocol.HTTP, null, "/", "site", List.of()));
    String pem = "-----BEGIN PRIVATE KEY----- -----BEGIN CERTIFICATE----- ";
    setSecret("only a password");
    assertThatThrownBy(() -> driver.deploy(secure))
        .hasMessageContaining("must hold a private key")
        .hasMessageNotContaining("password");

    setSecret(pem + 1);
    driver.deploy(secure);
    setSecret(pem + 2);
    driver.elapse(1);

    assertThat(driver.tables.get("n1").routes().get("*:443").pem()).isEqualTo(pem + 2);
  }

  private void setSecret(String value) {
    cluster.withTenants(
        tenants ->
            tenants.secrets().set(EngineHarness.OWNER, SecretId.ofUser("owner", "site"), value, 0));
  }
}
