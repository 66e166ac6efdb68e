package io.weft.engine.proxy;

import static io.weft.engine.proxy.ProxyDriver.app;
import static io.weft.engine.proxy.ProxyDriver.service;
import static io.weft.engine.proxy.ProxyDriver.using;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Reason;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Caller;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.proxy.Route;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UsesTest {
  private static final Caller BOB = new Caller("bob", List.of("team"), Caller.Role.USER);
  private static final Caller ANN = new Caller("ann", List.of("team"), Caller.Role.USER);
  private static final AppSpec STORE = app("store", service("db", "pg"));
  private static final AppSpec SHOP = app("shop", using("web", "store/db"));

  private final ProxyDriver driver = new ProxyDriver("n1", "n2");
  private final EngineHarness cluster = driver.cluster;

  @Test
  void theFirstInstancesWaitForTheServiceAndThenGetItsAddress() {
    AppId shop = driver.deploy(app("shop", service("main-db", "pg"), using("web", "main-db")));
    assertThat(availableTo(shop)).isEmpty();
    assertThat(cluster.why(shop))
        .containsExactly(new Reason("uses", "web waits for main-db, which is not ready"));

    ContainerId db = driver.addInstance(shop, "main-db", 0);
    assertThat(availableTo(shop)).containsExactly(Upstream.parse("main-db"));
    assertThat(driver.tables).isEmpty();

    ContainerId web = driver.ask(shop, "web", 0);
    int port = stablePort();
    assertThat(driver.started.get(web).variables())
        .isEqualTo(
            Map.of(
                "WEFT_SERVICE_MAIN_DB_PG",
                "127.0.0.1:" + port,
                "WEFT_SERVICE_MAIN_DB_PG_HOST",
                "127.0.0.1",
                "WEFT_SERVICE_MAIN_DB_PG_PORT",
                "" + port));
    assertThat(driver.tables).containsOnlyKeys(cluster.nodeOf(web));
    assertThat(driver.tables.get(cluster.nodeOf(web)).backends()).containsOnlyKeys(db);
  }

  @Test
  void laterInstancesDoNotWaitButAnotherAppsFirstOnesDo() {
    ContainerId db = driver.addInstance(driver.deploy(STORE), "db", 0);
    AppId shop = driver.deploy(SHOP);
    driver.addInstance(shop, "web", 0);

    driver.exit(db);

    assertThat(availableTo(shop)).hasSize(1);
    assertThat(availableTo(driver.deploy(app("report", using("job", "store/db"))))).isEmpty();
  }

  @Test
  void theAddressOutlivesTheServicesAppAndATakeoverAndGoesWithItsLastUser() {
    AppId store = driver.deploy(STORE);
    driver.addInstance(store, "db", 0);
    AppId shop = driver.deploy(SHOP);
    String node = cluster.nodeOf(driver.addInstance(shop, "web", 0));
    int port = stablePort();

    driver.remove(store);
    assertThat(driver.tables.get(node).routes().get("*:" + port).targets()).isEmpty();
    cluster.restart();
    driver.rejoin(node);
    AppId again = driver.deploy(STORE);
    ContainerId db = driver.addInstance(again, "db", 0);
    assertThat(driver.tables.get(node).routes().get("*:" + port).targets())
        .containsExactly(new Route.Target(again, "db", "pg", 0));
    assertThat(driver.tables.get(node).backends()).containsOnlyKeys(db);

    cluster.kill("shop");
    driver.settle();
    assertThat(stablePort()).as("while its user stops").isEqualTo(port);
    driver.remove(shop);
    assertThat(cluster.state().addresses().all()).isEmpty();
  }

  @Test
  void onlyTheOwnersAndTheGroupsServicesAreFound() {
    driver.addInstance(driver.deploy(ANN, STORE), "db", 0);
    AppId shop = driver.deploy(BOB, SHOP.withGroup("team"));
    assertThat(cluster.why(shop))
        .extracting(Reason::message)
        .containsExactly(
            "web waits for store/db, but neither its owner nor its group has a live app 'store'");

    driver.deploy(ANN, STORE.withGroup("team"));
    assertThat(availableTo(shop)).hasSize(1);
  }

  @Test
  void anInstanceStartsOnlyOnceItsHostListensAndFailsIfItNeverDoes() {
    driver.addInstance(driver.deploy(STORE), "db", 0);
    AppId shop = driver.deploy(SHOP);
    Stream.of("n1", "n2")
        .forEach(node -> driver.problems.put(node, Map.of(stablePort(), "it is taken")));

    ContainerId web = driver.ask(shop, "web", 0);
    String cause =
        "the proxy on %s cannot serve port %d: it is taken"
            .formatted(cluster.nodeOf(web), stablePort());
    assertThat(cluster.why(shop))
        .containsExactly(new Reason("proxy", "web cannot start, since " + cause));
    driver.elapse(5);

    assertThat(driver.started).doesNotContainKey(web);
    assertThat(cluster.state().app(shop).containers().get(web).exit().message())
        .isEqualTo("could not start, since " + cause);
  }

  @Test
  void aStartThatNeverCameLeavesNoVolumeToPinTheNextInstance() {
    driver.addInstance(driver.deploy(STORE), "db", 0);
    Launch launch = using("web", "store/db").launch();
    AppId shop =
        driver.deploy(
            app(
                "shop",
                ServiceSpec.of(
                    "web",
                    1,
                    EngineHarness.gib(1),
                    launch.withServing(launch.serving().withVolumes(List.of("data"))))));
    driver.silent.addAll(List.of("n1", "n2"));
    driver.ask(shop, "web", 0);
    assertThat(cluster.state().volumes().all()).hasSize(1);

    driver.elapse(5);

    assertThat(cluster.state().volumes().all()).isEmpty();
  }

  @Test
  void anInstanceThatIsStoppedBeforeItsStartJustEnds() {
    driver.addInstance(driver.deploy(STORE), "db", 0);
    AppId shop = driver.deploy(SHOP);
    driver.silent.addAll(List.of("n1", "n2"));
    ContainerId web = driver.ask(shop, "web", 0);

    driver.stop(web);

    assertThat(driver.started).doesNotContainKey(web);
    assertThat(cluster.liveTasks(shop)).isEmpty();
  }

  @Test
  void aServiceWithoutPortsIsOnlyWaitedFor() {
    AppId shop = driver.deploy(app("shop", service("worker"), using("web", "worker")));
    driver.addInstance(shop, "worker", 0);

    assertThat(driver.started.get(driver.ask(shop, "web", 0)).variables()).isEmpty();
    assertThat(driver.tables).isEmpty();
  }

  private List<Upstream> availableTo(AppId app) {
    cluster.call(cluster.master(app), new MasterCall.Register(true));
    driver.settle();
    return driver.availableByMaster.get(cluster.master(app));
  }

  private int stablePort() {
    return cluster.state().addresses().all().iterator().next().ports().get("pg");
  }
}
