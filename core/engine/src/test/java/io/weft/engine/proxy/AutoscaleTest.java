package io.weft.engine.proxy;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.proxy.ProxyDriver.app;
import static io.weft.engine.proxy.ProxyDriver.service;
import static io.weft.engine.proxy.ProxyDriver.using;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Autoscale;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ExitCause;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.Task;
import io.weft.api.Upstream;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.proxy.Route;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.ProxyTraffic;
import io.weft.protocol.traffic.Traffic;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The autoscaler inside an engine. {@code ScalingPolicyTest} has its arithmetic. */
class AutoscaleTest {
  private static final Autoscale RULES =
      Autoscale.byRequests(0, 8, 10).withIdle(Duration.ofSeconds(30));
  private static final ServiceSpec WEB =
      service("web", "http")
          .withExpose(List.of(Expose.http(8080, "http")))
          .keepingInstances()
          .withAutoscale(RULES);

  private final ProxyDriver driver = new ProxyDriver("n1", "n2");
  private final EngineHarness cluster = driver.cluster;

  @Test
  void theProxiesLoadsAreAddedUpAndEachStepIsAnEvent() {
    AppId shop = start(WEB);

    load(5, shop, 14);

    assertThat(count(shop)).isEqualTo(3);
    assertThat(events())
        .containsExactly(
            "shop had its service web scaled from 1 to 3: it had 28 in flight, and the target is 10 requests for each instance");
  }

  @Test
  void anIdleServiceSleepsAndAHeldRequestWakesItInTheSameDecision() {
    AppId shop = start(WEB);
    load(29, shop, 0);
    assertThat(count(shop)).isOne();
    load(3, shop, 0);
    assertThat(count(shop)).isZero();
    assertThat(driver.tables.get("n1").routes().get("*:8080").targets())
        .containsExactly(new Route.Target(shop, "web", "http", 5000));

    cluster.send("n2", new NodeEvent.ProxyMeasured(driver.proxyOn("n2"), waitingFor(shop)));

    assertThat(count(shop)).isOne();
    assertThat(events())
        .containsExactly(
            "shop had its service web scaled from 0 to 1: a request was waiting",
            "shop had its service web scaled from 1 to 0: it was idle for 30s");
  }

  @Test
  void onlyAProxyCanWakeAService() {
    AppId shop = driver.deploy(app("shop", WEB.withInstances(0)));
    ContainerId other = driver.addInstance(driver.deploy(app("other", service("web"))), "web", 0);

    cluster.send(cluster.nodeOf(other), new NodeEvent.ProxyMeasured(other, waitingFor(shop)));

    assertThat(count(shop)).isZero();
  }

  @Test
  void messagesOnTheBusKeepAServiceAwake() {
    AppId shop = start(WEB);
    ContainerId instance = cluster.liveTasks(shop).get(0).id();
    for (int round = 0; round < 4; round++) {
      cluster.send(
          cluster.nodeOf(instance),
          new NodeEvent.BusMeasured(
              instance, new BusTraffic(1000, new Traffic(1, 0, 0, 0, Latencies.NONE))));
      load(20, shop, 0);
    }

    assertThat(count(shop)).isOne();
  }

  @Test
  void theCountIsHeldWhileOneProxyIsSilent() {
    AppId shop = start(WEB);
    for (int second = 0; second < 100; second++) {
      report("n1", shop, 0);
      driver.elapse(1);
    }
    assertThat(count(shop)).isOne();

    load(32, shop, 0);
    assertThat(count(shop)).isZero();
  }

  @Test
  void aNewEngineKeepsTheCountForAWholeIdleTime() {
    AppId shop = start(WEB.withInstances(4));
    load(25, shop, 1);

    cluster.restart();
    List.of("n1", "n2").forEach(driver::rejoin);

    load(29, shop, 1);
    assertThat(count(shop)).isEqualTo(4);
    load(3, shop, 1);
    assertThat(count(shop)).isOne();
  }

  @Test
  void theCpuOfAStartingInstanceIsIgnored() {
    AppId shop = start(WEB.withAutoscale(Autoscale.byCpu(1, 8, 50)));
    Container instance = cluster.liveTasks(shop).get(0);
    for (int second = 1; second <= 26; second++) {
      assertThat(count(shop)).as("after " + second + " s").isEqualTo(second <= 23 ? 1 : 2);
      cluster.send(
          instance.node(),
          new NodeEvent.Sampled(
              instance.id(), new Usage(1, 1, second * instance.resources().milliCpus(), 0, 0)));
      load(1, shop, 0);
    }
  }

  @Test
  void anUpdateKeepsTheCountWithinItsNewRangeAndARevertWithinTheOld() {
    AppId shop = start(WEB.withInstances(6));

    driver.deploy(app("shop", version2().withAutoscale(Autoscale.byRequests(10, 20, 10))));
    assertThat(count(shop)).isEqualTo(10);

    scale(shop, 15);
    cluster.call(cluster.master(shop), new MasterCall.RejectVersion(2, "it failed"));
    assertThat(count(shop)).isEqualTo(8);
  }

  @Test
  void anUpdateWakesASleepingServiceOnlyIfItsInstancesChange() {
    AppId shop = start(WEB);
    scale(shop, 0);
    assertThat(cluster.deploy(OWNER, app("shop", WEB), null).changed()).isFalse();

    driver.deploy(app("shop", version2()));
    load(100, shop, 0);
    assertThat(count(shop)).isOne();
  }

  @Test
  void anUpdateThatNamesTheFirstCountAgainKeepsTheOneThatTheLoadNeeds() {
    AppId shop = start(WEB.withInstances(2));
    scale(shop, 7);

    assertThat(cluster.deploy(OWNER, app("shop", WEB.withInstances(2)), null).changed()).isFalse();
  }

  @Test
  void aVersionThatNoRequestWouldWakeDoesNotTakeTheZeroOfOneThatSleeps() {
    AppId shop = start(WEB.withAutoscale(null).withInstances(3));
    driver.deploy(app("shop", version2()));
    driver.accept(shop);
    scale(shop, 0);
    cluster.step(
        engine ->
            engine.withVersions(shop, (changes, found) -> changes.rollBack(OWNER, found, null, 0)));
    assertThat(count(shop)).isEqualTo(3);

    driver.deploy(app("shop", WEB));
    scale(shop, 0);
    driver.deploy(app("shop", WEB.withAutoscale(null)));
    assertThat(count(shop)).isOne();
  }

  @Test
  void whileCanariesRunTheStableVersionsRulesApply() {
    AppId shop = start(WEB);
    driver.deploy(
        app("shop", version2().withCanary(1).withAutoscale(Autoscale.byRequests(1, 2, 500))));

    load(5, shop, 14);

    assertThat(cluster.state().app(shop).revisions().stable().spec().services().get(0).instances())
        .isEqualTo(3);
    assertThat(count(shop)).isEqualTo(2);
  }

  @Test
  void aSleepingServiceThatAnUnpromotedUpdateRemovesStillWakes() {
    ServiceSpec front = service("front");
    AppId shop = driver.deploy(app("shop", WEB.withInstances(0), front));
    driver.accept(shop);
    driver.deploy(
        app("shop", ServiceSpec.of("front", front.resources(), Launch.of("new")).withCanary(1)));

    cluster.send("n2", new NodeEvent.ProxyMeasured(driver.proxyOn("n2"), waitingFor(shop)));

    assertThat(events())
        .containsExactly("shop had its service web scaled from 0 to 1: a request was waiting");
  }

  @Test
  void anInstanceGivesWayToItsSuccessorThoughAutoscalingWantsMoreThanFit() {
    AppId shop = start(WEB.withAutoscale(Autoscale.byRequests(1, 12, 10)).withInstances(12));
    IntStream.range(1, 8).forEach(index -> driver.addInstance(shop, "web", index));
    ServiceSpec next = version2().withAutoscale(Autoscale.byRequests(1, 12, 10));
    driver.deploy(app("shop", next));
    ContainerId first = cluster.liveTasks(shop).get(0).id();
    cluster.call(
        cluster.master(shop),
        new MasterCall.AddAsk(
            Ask.of("next", 1, next.resources(), next.launch())
                .withFirstTask(new Task("web", 0, 12, 2, 2))));

    cluster.call(cluster.master(shop), new MasterCall.Retire(first));

    assertThat(cluster.state().findLive(first).orElseThrow().stopCause())
        .isEqualTo(ExitCause.REPLACED);
  }

  @Test
  void theOwnerMayScaleOnlyWithinTheRange() {
    AppId shop = start(WEB);
    scale(shop, 8);
    assertThat(count(shop)).isEqualTo(8);

    assertThatThrownBy(() -> scale(shop, 9))
        .isInstanceOf(Refusal.class)
        .hasMessageStartingWith("web autoscales from 0 to 8 instances, not 9");
  }

  @Test
  void aServiceThatUsesASleepingOneStartsAtOnce() {
    AppId shop = driver.deploy(app("shop", WEB.withInstances(0), using("front", "web")));

    assertThat(driver.availableByMaster.get(cluster.master(shop)))
        .containsExactly(Upstream.parse("web"));
  }

  private static ServiceSpec version2() {
    return ServiceSpec.of("web", WEB.resources(), WEB.launch().withEnv("VERSION", "2"))
        .withExpose(WEB.expose())
        .withAutoscale(RULES);
  }

  private static ProxyTraffic waitingFor(AppId app) {
    return new ProxyTraffic(
        1,
        List.of(new ProxyTraffic.OfVersion(app, "web", ProxyTraffic.NO_VERSION, Traffic.NONE, 1)));
  }

  private AppId start(ServiceSpec service) {
    AppId app = driver.deploy(app("shop", service));
    driver.addInstance(app, "web", 0);
    driver.accept(app);
    return app;
  }

  private void scale(AppId app, int instances) {
    cluster.step(engine -> engine.scale(OWNER, app, null, instances, cluster.nowMillis()));
  }

  /** Lets time pass with so many requests in flight at each proxy. */
  private void load(int seconds, AppId app, int inFlight) {
    for (int second = 0; second < seconds; second++) {
      List.of("n1", "n2").forEach(node -> report(node, app, inFlight));
      driver.elapse(1);
    }
  }

  private void report(String node, AppId app, int inFlight) {
    Traffic traffic = new Traffic(100, 0, 0, inFlight * 1000L, Latencies.NONE);
    List<ProxyTraffic.OfVersion> services =
        inFlight == 0
            ? List.of()
            : List.of(new ProxyTraffic.OfVersion(app, "web", 1, traffic, inFlight));
    cluster.send(
        node, new NodeEvent.ProxyMeasured(driver.proxyOn(node), new ProxyTraffic(1000, services)));
  }

  private int count(AppId app) {
    return cluster.state().app(app).spec().services().get(0).instances();
  }

  private List<String> events() {
    return cluster.events("autoscaled");
  }
}
