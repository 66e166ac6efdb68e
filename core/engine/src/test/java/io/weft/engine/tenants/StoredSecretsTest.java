package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.EngineLimits;
import io.weft.protocol.Codec;
import io.weft.protocol.SecretId;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StoredSecretsTest extends TeamDriver {
  private static final SecretId OWN = SecretId.ofUser("alice", "db");
  private static final SecretId SHARED = SecretId.ofGroup("team", "db");

  @Test
  void aContainerGetsTheValueOfItsStartAndTheSpecOnlyTheName() {
    set(ALICE, OWN, "first-value");
    AppId app = rollOut(ALICE, shop("", "instances: 3, " + naming("db")));
    assertThat(nextLaunch(app).secretValues()).isEqualTo(Map.of("PASSWORD", "first-value"));

    assertThat(set(ALICE, OWN, "second-value").apps()).containsExactly("shop");

    assertThat(nextLaunch(app).env()).isEqualTo(Map.of("PASSWORD", "second-value"));
    assertThat(
            Codec.pretty(
                List.of(
                    cluster.state().app(app).spec(),
                    cluster.report(app),
                    cluster.state().events().newestFirst().toList())))
        .contains("alice set the secret 'db' of alice")
        .doesNotContain("-value");
    assertThat(cluster.state().tenants().secrets().all().toString()).doesNotContain("-value");
  }

  @Test
  void allGrantsOfALaunchShareOneObjectSoThatANodeIsSentItOnce() {
    set(ALICE, OWN, "value");
    AppId app = rollOut(ALICE, shop("", "instances: 2, " + naming("db")));

    assertThat(nextLaunch(app)).isSameAs(nextLaunch(app));
  }

  @Test
  void aMissingSecretIsRefusedInASubmitAnUpdateAndARollback() {
    set(BOB, SecretId.ofUser("bob", "db"), "not hers");
    assertThatThrownBy(() -> submit(ALICE, shop("", naming("db"))))
        .hasMessage("alice has no stored secret 'db'; make it with 'weft secret set db'");

    set(ALICE, OWN, "value");
    AppId app = rollOut(ALICE, shop("", naming("db")));
    assertThatThrownBy(
            () -> submit(ALICE, shop("", "ports: [http], expose: {port: 8443, tls: cert}")))
        .hasMessageContaining("no stored secret 'cert'");
    rollOut(ALICE, shop("", ""));
    delete(ALICE, OWN);

    assertThatThrownBy(() -> rollBack(ALICE, app)).hasMessageContaining("no stored secret 'db'");
  }

  @Test
  void aSecretStaysWhileALiveAppOrItsRevertNeedsIt() {
    set(ALICE, OWN, "value");
    rollOut(ALICE, shop("", naming("db")));
    submit(ALICE, shop("", ""));

    assertThatThrownBy(() -> delete(ALICE, OWN)).hasMessageContaining("is used by shop");

    cluster.kill("shop");
    long before = cluster.state().accounts().of("alice").liveBytes();
    delete(ALICE, OWN);
    assertThat(cluster.state().accounts().of("alice").liveBytes()).isLessThan(before);
    assertThatThrownBy(() -> delete(ALICE, OWN)).hasMessageContaining("does not exist");
  }

  @Test
  void aGroupsSecretShadowsTheOwnersAndCannotBeDeletedToUncoverIt() {
    set(ALICE, OWN, "hers");
    AppId app = rollOut(ALICE, shop("group: team", "instances: 2, " + naming("db")));
    assertThat(nextLaunch(app).env()).containsValue("hers");

    assertThat(set(BOB, SHARED, "ours").apps()).containsExactly("shop");

    assertThat(nextLaunch(app).env()).containsValue("ours");
    assertThat(set(ALICE, OWN, "hers again").shadowedIn()).containsExactly("shop");
    assertThatThrownBy(() -> delete(BOB, SHARED)).hasMessageContaining("is used by shop");
  }

  @Test
  void anExitsMessageShowsNeitherTheValueNorAnEarlierOne() {
    set(ALICE, OWN, "first-value");
    AppId app = rollOut(ALICE, shop("", "instances: 3, " + naming("db")));
    List<ContainerId> instances =
        List.of(
            cluster.addInstance(app, 0), cluster.addInstance(app, 1), cluster.addInstance(app, 2));

    assertThat(fail(app, instances.get(0), "threw: first-value is wrong"))
        .isEqualTo("threw: <hidden> is wrong");
    set(ALICE, OWN, "second-value");
    assertThat(fail(app, instances.get(1), "threw: first-value is wrong"))
        .contains("only in its logs")
        .doesNotContain("first");
    assertThat(fail(app, instances.get(2), "exited with code 1")).isEqualTo("exited with code 1");
  }

  @Test
  void aUsersMasterMayNameOnlyTheSecretsOfItsSpec() {
    set(ALICE, OWN, "value");
    set(ALICE, SecretId.ofUser("alice", "other"), "private");
    AppId app =
        submit(ALICE, spec("master: {jar: m.jar, verticle: M, %s}".formatted(naming("db")))).id();
    assertThat(launchesOrdered())
        .singleElement()
        .satisfies(master -> assertThat(master.env()).containsValue("value"));

    for (String secret : List.of("other", "db")) {
      Launch launch = Launch.of("work").withStoredSecrets(Map.of("KEY", secret));
      cluster.call(
          cluster.master(app),
          new MasterCall.AddAsk(Ask.of(secret, 1, EngineHarness.gib(1), launch)));
    }

    assertThat(launchesOrdered()).extracting(Launch::env).containsExactly(Map.of("KEY", "value"));
  }

  @Test
  void noValueTakesALaunchOverItsLimit() {
    String five =
        "secrets: {A: {secret: db}, B: {secret: db}, C: {secret: db}, D: {secret: db}, E: {secret: db}}";
    String large = "x".repeat(30_000);
    set(ALICE, OWN, large);
    assertThatThrownBy(() -> submit(ALICE, shop("", five))).hasMessageContaining("120 KiB");

    set(ALICE, OWN, "small");
    submit(ALICE, shop("", five));
    assertThatThrownBy(() -> set(ALICE, OWN, large))
        .hasMessageContaining("of shop (app-1) over the limit");
  }

  @Test
  void aPortsCertificateIsNeitherDeletedNorReplacedByOtherText() {
    set(ALICE, OWN, "-----BEGIN PRIVATE KEY----- -----BEGIN CERTIFICATE-----");
    rollOut(ALICE, shop("", "expose: {port: 8443, tls: db}"));

    assertThatThrownBy(() -> delete(ALICE, OWN)).hasMessageContaining("is used by shop");
    assertThatThrownBy(() -> set(ALICE, OWN, "hush"))
        .hasMessageContaining("must hold a private key")
        .hasMessageNotContaining("hush");
  }

  @Test
  void anOwnerHasALimitedNumber() {
    cluster.withTenants(
        tenants -> {
          for (int index = 0; index < SecretManager.SECRETS_PER_OWNER; index++) {
            tenants.secrets().set(ALICE, SecretId.ofUser("alice", "s" + index), "value", 0);
          }
        });

    assertThatThrownBy(() -> set(ALICE, OWN, "value")).hasMessageContaining("limit of 500");
    assertThat(set(ALICE, SecretId.ofUser("alice", "s0"), "new").name()).isEqualTo("s0");
    assertThat(set(ALICE, SecretId.ofGroup("alice", "db"), "value").group()).isEqualTo("alice");
  }

  @Test
  void anOlderResourceManagerIsNeverSentOne() {
    cluster =
        new EngineHarness(new SchedulerPlugins(EngineHarness.BY_PRIORITY), EngineLimits.DEFAULT, 1);

    assertThatThrownBy(() -> set(ALICE, OWN, "value")).hasMessageContaining("feature level 2");
  }

  private String fail(AppId app, ContainerId instance, String message) {
    cluster.send("a", new NodeEvent.Ended(instance, Exit.of(ExitCause.EXITED, 1, message)));
    return cluster.state().app(app).containers().get(instance).exit().message();
  }
}
