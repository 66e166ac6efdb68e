package io.weft.engine.proxy;

import static io.weft.engine.proxy.ProxyDriver.app;
import static io.weft.engine.proxy.ProxyDriver.exposing;
import static io.weft.engine.proxy.ProxyDriver.service;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceTotals;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.util.List;
import org.junit.jupiter.api.Test;

/** From the reports of proxies, verticles and nodes to the figures that users see. */
class ServiceFiguresTest {
  private static final AppSpec SHOP = exposing("shop", Expose.http(8080, "http"));

  /** Ten requests in a second, of which one fails. Nine take up to 0.5 ms, and one up to 1 ms. */
  private static final Traffic TEN =
      new Traffic(10, 1, 0, 2000, new Latencies(List.of(9L, 1L), 3000));

  private final ProxyDriver driver = new ProxyDriver("n1");
  private final EngineHarness cluster = driver.cluster;

  @Test
  void aYoungVersionsRatesAreOverItsOwnLife() {
    AppId shop = driver.deploy(SHOP);
    pass(100);
    driver.addInstance(shop, "web", 0);
    pass(10);
    pass(10, served(shop, 1, TEN));

    assertThat(only(shop).http())
        .isEqualTo(new ServiceFigures.Rates(20_000, 100, 10, 5, 0.1, 0.278, 0.95));
    assertThat(only(shop).inFlight()).isEqualTo(2);
  }

  @Test
  void trafficLeavesTheWindowWithinAMinuteAndStaysInTheTotals() {
    AppId shop = driver.deploy(SHOP);
    driver.addInstance(shop, "web", 0);
    pass(200, served(shop, 1, TEN));
    // The window may gain or lose one report at its edge.
    assertThat(only(shop).http().perSecond()).isBetween(9.8, 10.2);
    assertThat(only(shop).http().windowMillis()).isBetween(50_000L, 60_000L);

    pass(45);
    assertThat(only(shop).http().count()).isPositive();
    pass(16);
    ServiceFigures.Rates idle = only(shop).http();
    assertThat(idle)
        .isEqualTo(new ServiceFigures.Rates(idle.windowMillis(), 0, 0, 0, null, null, null));
    assertThat(only(shop).inFlight()).isZero();
    assertThat(totals(shop).versions().get(0).proxy().requests()).isEqualTo(2000);
  }

  @Test
  void whatNothingMeasuresIsUnknown() {
    AppId plain = driver.deploy(app("plain", service("web", "http")));
    AppId database = driver.deploy(exposing("database", Expose.tcp(5432, "http")));
    AppId shop = driver.deploy(SHOP);
    ContainerId instance = driver.addInstance(plain, "web", 0);
    pass(5);

    assertThat(only(plain))
        .isEqualTo(new ServiceFigures("web", 1, 1, null, null, null, null, null));
    assertThat(totals(plain).waiting()).isNull();
    assertThat(only(database).http()).isNull();
    assertThat(only(database).connectionsPerSecond()).isZero();
    assertThat(only(shop).http().perSecond()).isZero();

    cluster.send("n1", new NodeEvent.Sampled(instance, new Usage(4096, 4096, 2500, 0, 0)));
    assertThat(only(plain).used()).isEqualTo(new Load(4096, 500));

    driver.elapse(15);
    assertThat(only(shop).http()).as("while the proxy is silent").isNull();
  }

  @Test
  void aVersionIsShownWhileItMayRun() {
    AppId shop = driver.deploy(SHOP);
    driver.addInstance(shop, "web", 0);
    driver.accept(shop);
    update("second");
    ContainerId overtaken = driver.addInstance(shop, "web", 1);
    update("third");
    pass(3, served(shop, 1, TEN), served(shop, 2, TEN), served(shop, ProxyTraffic.NO_VERSION, TEN));

    assertThat(figures(shop))
        .extracting(ServiceFigures::version, ServiceFigures::ready, each -> each.http().count())
        .containsExactly(tuple(1, 1, 30L), tuple(2, 1, 30L), tuple(3, 0, 0L), tuple(null, 0, 30L));

    driver.exit(overtaken);
    pass(2);
    assertThat(totals(shop).versions()).extracting(each -> each.number()).containsExactly(1, 3);

    driver.remove(shop);
    assertThat(figures(shop)).isEmpty();
  }

  @Test
  void anInstanceCrashesIfItEndsUntold() {
    AppId shop = driver.deploy(SHOP);
    driver.exit(driver.addInstance(shop, "web", 0));
    cluster.exit(driver.addInstance(shop, "web", 0), 0);
    ContainerId stopped = driver.addInstance(shop, "web", 0);
    driver.stop(stopped);
    driver.exit(stopped);

    assertThat(totals(shop).crashes()).isEqualTo(2);
  }

  @Test
  void anInstanceCannotReportAbsurdNumbersOrSpeakAsAProxy() {
    AppId shop = driver.deploy(SHOP);
    ContainerId instance = driver.addInstance(shop, "web", 0);
    for (Traffic traffic :
        List.of(
            TEN,
            new Traffic(-1, 0, 0, 0, Latencies.NONE),
            new Traffic(1, Long.MAX_VALUE, 0, 0, Latencies.NONE),
            new Traffic(1, 0, 0, Long.MIN_VALUE, Latencies.NONE),
            new Traffic(1, 0, 0, 0, new Latencies(List.of(-5L), 0)))) {
      cluster.send("n1", new NodeEvent.BusMeasured(instance, new BusTraffic(1000, traffic)));
    }
    cluster.send(
        "n1",
        new NodeEvent.ProxyMeasured(
            instance, new ProxyTraffic(1000, List.of(served(shop, 1, TEN)))));

    assertThat(totals(shop).versions().get(0).bus()).isEqualTo(TEN);
    assertThat(totals(shop).versions().get(0).proxy()).isEqualTo(Traffic.NONE);
  }

  private void update(String program) {
    ServiceSpec web = SHOP.services().get(0);
    driver.deploy(
        app(
            "shop",
            ServiceSpec.of("web", 1, web.resources(), Launch.of(program).withServing(web.serving()))
                .withExpose(web.expose())));
  }

  /** Lets time pass, while the proxy reports the same each second. */
  private void pass(int seconds, ProxyTraffic.OfVersion... traffic) {
    for (int second = 0; second < seconds; second++) {
      driver.elapse(1);
      cluster.send(
          "n1",
          new NodeEvent.ProxyMeasured(
              driver.proxyOn("n1"), new ProxyTraffic(1000, List.of(traffic))));
    }
  }

  private static ProxyTraffic.OfVersion served(AppId app, int version, Traffic traffic) {
    return new ProxyTraffic.OfVersion(app, "web", version, traffic, 0);
  }

  private List<ServiceFigures> figures(AppId app) {
    return cluster.reports().figures(cluster.state().app(app), cluster.nowMillis());
  }

  private ServiceFigures only(AppId app) {
    assertThat(figures(app)).hasSize(1);
    return figures(app).get(0);
  }

  private ServiceTotals totals(AppId app) {
    return cluster.reports().totals(cluster.state().app(app)).get(0);
  }
}
