package io.weft.engine.proxy;

import static io.weft.engine.proxy.ProxyDriver.app;
import static io.weft.engine.proxy.ProxyDriver.exposing;
import static io.weft.engine.proxy.ProxyDriver.service;
import static io.weft.engine.proxy.ProxyDriver.using;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.Expose;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Caller;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.ExposeFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PortClaimsTest {
  private static final Caller STRANGER = new Caller("stranger", List.of(), Caller.Role.USER);

  private final ProxyDriver driver = new ProxyDriver("n1");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      8080                      | 8081                                 | stranger |
      8080                      | 8080                                 | owner    | first (app-1, of owner) exposes *:8080
      8080                      | {port: 8080, path: /b}               | owner    |
      8080                      | {port: 8080, path: /b}               | stranger | only if each names a 'host'
      8080                      | {port: 8080, host: b.org}            | stranger | only if each names a 'host'
      {port: 80, host: a.org}   | 80                                   | stranger | only if each names a 'host'
      {port: 80, host: a.org}   | {port: 80, host: b.org}              | stranger |
      {port: 80, host: a.org}   | {port: 8443, host: A.org., path: /b} | stranger | the host name a.org belongs to first
      {port: 80, host: a.org}   | {port: 80, host: a.org, path: /b}    | owner    |
      {port: 8080, path: /a}    | {port: 8080, protocol: tcp}          | owner    | only HTTP can share a port
      8080                      | 22                                   | owner    | only 80 and 443
      8080                      | 7071                                 | owner    | in use by the node n1
      """)
  void aSecondAppGetsOnlyWhatIsFree(String first, String second, String user, String refusal) {
    driver.deploy(exposing("first", read(first)));
    Runnable deploy =
        () ->
            driver.deploy(
                user.equals("owner") ? EngineHarness.OWNER : STRANGER,
                exposing("second", read(second)));

    if (refusal == null) {
      deploy.run();
      assertThat(driver.tables.get("n1").routes()).hasSize(2);
    } else {
      assertThatThrownBy(deploy::run).isInstanceOf(Refusal.class).hasMessageContaining(refusal);
    }
  }

  @Test
  void aPortIsHeldUntilItsUpdateIsAcceptedAndARollbackCannotTakeItBack() {
    AppId first = driver.deploy(exposing("first", read("8080")));
    driver.addInstance(first, "web", 0);
    driver.accept(first);
    driver.deploy(app("first", service("other", "http")));
    assertThatThrownBy(() -> driver.deploy(STRANGER, exposing("second", read("8080"))))
        .hasMessageContaining("exposes *:8080");

    driver.addInstance(first, "other", 0);
    driver.accept(first);
    driver.deploy(STRANGER, exposing("second", read("8080")));

    assertThatThrownBy(
            () ->
                driver.cluster.step(
                    engine ->
                        engine.withVersions(
                            first,
                            (changes, found) ->
                                changes.rollBack(EngineHarness.OWNER, found, null, 0))))
        .hasMessageContaining("second (app-");
  }

  @Test
  void fixedPortsStableAddressesAndExposedPortsKeepApart() {
    driver.deploy(exposing("first", read("8080")));
    driver.deploy(fixing("fixed", 5432));
    driver.addInstance(
        driver.deploy(app("shop", service("db", "pg"), using("web", "db"))), "db", 0);
    int stable = driver.cluster.state().addresses().all().iterator().next().ports().get("pg");

    assertThatThrownBy(() -> driver.deploy(fixing("x", 8080)))
        .hasMessageContaining("port 8080 is exposed by first");
    assertThatThrownBy(() -> driver.deploy(exposing("x", read("5432"))))
        .hasMessageContaining("port 5432 is a fixed port of fixed");
    assertThatThrownBy(() -> driver.deploy(exposing("x", read("" + stable))))
        .hasMessageContaining("a service's stable address");
  }

  @Test
  void aPortOnWhichAnInstanceListensCannotBeExposed() {
    ContainerId instance =
        driver.addInstance(driver.deploy(app("plain", service("web", "http"))), "web", 0);
    Expose onItsPort = read("" + (20_000 + instance.number()));

    assertThatThrownBy(() -> driver.deploy(STRANGER, exposing("x", onItsPort)))
        .hasMessageContaining("in use by plain");
  }

  @Test
  void anAppCannotLeaveItsGroupWhileARevertWouldKeepTheGroupsHostName() {
    Caller ann = new Caller("ann", List.of("team"), Caller.Role.USER);
    Caller bob = new Caller("bob", List.of("team"), Caller.Role.USER);
    driver.deploy(ann, exposing("site", read("{port: 80, host: a.org}")).withGroup("team"));
    AppId admin =
        driver.deploy(
            bob,
            exposing("admin", read("{port: 80, host: a.org, path: /admin}")).withGroup("team"));
    driver.addInstance(admin, "web", 0);
    driver.accept(admin);

    assertThatThrownBy(
            () -> driver.deploy(bob, app("admin", service("other")).withGroup(AppSpec.NO_GROUP)))
        .hasMessageContaining("the host name a.org belongs to site");
  }

  private static AppSpec fixing(String name, int port) {
    ServiceSpec plain = service("db", "pg");
    return app(
        name,
        ServiceSpec.of(
            "db",
            1,
            plain.resources(),
            plain.launch().withServing(plain.serving().withFixedPorts(Map.of("pg", port)))));
  }

  private static Expose read(String yaml) {
    return ExposeFormat.read(
            Documents.parse("expose", ("[" + yaml + "]").getBytes(UTF_8)), List.of("http"))
        .get(0);
  }
}
