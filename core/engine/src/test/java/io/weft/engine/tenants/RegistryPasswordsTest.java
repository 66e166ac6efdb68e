package io.weft.engine.tenants;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.EngineLimits;
import io.weft.protocol.Codec;
import io.weft.protocol.SecretId;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryPasswordsTest extends TeamDriver {
  private static final SecretId OWN = SecretId.ofUser("alice", "registry");
  private static final String STORED = "{secret: registry}";

  @Test
  void aStoredPasswordIsFilledInOnlyForTheNodeAndCountsAsUsed() {
    assertThatThrownBy(() -> submit(ALICE, shop("", login("a:1", STORED))))
        .hasMessageContaining("no stored secret 'registry'");
    set(ALICE, OWN, "first-hush");
    AppId app = rollOut(ALICE, shop("", "instances: 2, " + login("a:1", STORED)));

    Launch launch = nextLaunch(app);
    assertThat(launch.image()).isEqualTo(Image.of("a:1").withLogin("ci", "first-hush"));
    assertThat(launch.env()).isEmpty();
    assertThat(set(ALICE, OWN, "second-hush").apps()).containsExactly("shop");
    assertThat(nextLaunch(app).image().password()).isEqualTo("second-hush");
    assertThat(Codec.pretty(cluster.state().app(app).spec())).doesNotContain("hush");
    assertThatThrownBy(() -> delete(ALICE, OWN)).hasMessageContaining("is used by shop");
  }

  @ParameterizedTest
  @ValueSource(strings = {STORED, "hush-hush"})
  void aRollbackKeepsThePasswordAndNoReportRepeatsIt(String password) {
    set(ALICE, OWN, "hush-hush");
    AppId app = rollOut(ALICE, shop("", "instances: 2, " + login("a:1", password)));
    SubmitReport update = submit(ALICE, shop("", "instances: 2, image: 'a:2'"));
    accept(update);
    SubmitReport rollback = rollBack(ALICE, app);
    accept(rollback);
    cluster.restart();
    cluster.join(EngineHarness.node("a", 64));

    assertThat(nextLaunch(app).image()).isEqualTo(Image.of("a:1").withLogin("ci", "hush-hush"));
    ContainerId instance = cluster.addInstance(app, 1);
    cluster.send(
        "a",
        new NodeEvent.Ended(instance, Exit.of(ExitCause.LAUNCH_FAILED, 1, "refused ci:hush-hush")));
    assertThat(
            Codec.pretty(
                List.of(
                    update,
                    rollback,
                    cluster.report(app),
                    cluster.state().events().newestFirst().toList())))
        .contains("refused ci:<hidden>")
        .doesNotContain("hush");
  }

  @Test
  void aColleagueCanSendNoPasswordElsewhereThatTheOwnerHasNotShared() {
    set(ALICE, OWN, "private-hush");
    AppId app = rollOut(ALICE, shop("group: team", login("a:1", "given-hush")));

    assertThatThrownBy(() -> submit(BOB, shop("group: team", login("other.example/a", STORED))))
        .hasMessageContaining("no stored secret 'registry'");
    assertThatThrownBy(() -> shop("group: team", login("other.example/a", "<hidden>")))
        .hasMessageContaining("write the secret in again");
    assertThat(rollOut(BOB, shop("group: team", "image: other.example/a"))).isEqualTo(app);
    assertThat(nextLaunch(app).image()).isEqualTo(Image.of("other.example/a"));
  }

  @Test
  void aUsersMasterMayNameOnlyThePasswordsAndArchivesOfItsSpec() {
    set(ALICE, OWN, "hush");
    set(ALICE, SecretId.ofUser("alice", "other"), "private");
    AppId app = submit(ALICE, master(login("jre", STORED))).id();
    cluster.takeEffects();
    Image own = Image.of(Image.ArchiveFormat.OCI, new FileRef("a.tar", "0".repeat(64), false));

    ask(app, "1", Image.of("a").withStoredLogin("ci", "other"));
    ask(app, "2", Image.of("a").withStoredLogin("ci", "registry"));
    ask(app, "3", Image.of(Image.ArchiveFormat.OCI, new FileRef("a.tar", "1".repeat(64), false)));
    ask(app, "4", own);

    assertThat(launchesOrdered())
        .extracting(Launch::image)
        .containsExactly(Image.of("a").withLogin("ci", "hush"), own);
  }

  @Test
  void anOlderResourceManagerIsNeverSentAnImage() {
    cluster =
        new EngineHarness(new SchedulerPlugins(EngineHarness.BY_PRIORITY), EngineLimits.DEFAULT, 1);
    joinANode();

    assertThatThrownBy(() -> submit(ALICE, master("image: a")))
        .hasMessageStartingWith("'image' needs feature level 2");
    AppId app = submit(ALICE, master("")).id();
    assertThat(cluster.during(() -> ask(app, "1", Image.of("a"))))
        .contains("'image' needs feature level 2");
  }

  @Test
  void aValueThatCannotBeAPasswordIsRefusedAsSuch() {
    String cause = "'registry' is the registry's password for a:1, so it must have 1 to 32768";
    AppSpec spec = shop("", login("a:1", STORED));
    set(ALICE, OWN, "");
    assertThatThrownBy(() -> submit(ALICE, spec)).hasMessageContaining(cause);

    set(ALICE, OWN, "hush");
    submit(ALICE, spec);
    for (String value : List.of("", "x".repeat(32_769))) {
      assertThatThrownBy(() -> set(ALICE, OWN, value)).hasMessageContaining(cause);
    }
  }

  @Test
  void aMissingPasswordKeepsNoOtherSecretFromBeingSet() {
    SecretId db = SecretId.ofUser("alice", "db");
    set(ALICE, SecretId.ofGroup("team", "registry"), "hush");
    set(ALICE, db, "first");
    rollOut(ALICE, shop("group: team", naming("db") + ", " + login("a:1", STORED)));
    // The version that a revert returns to loses the group's secret.
    submit(ALICE, shop("group: ops", naming("db")));

    assertThat(set(ALICE, db, "second").apps()).containsExactly("shop");
  }

  @Test
  void aGroupsAppThatIsNamedAfterItsImageIsUpdatedOnlyFromThatRepository() {
    AppId app = rollOut(ALICE, deployed("grafana/agent:1"));

    assertThatThrownBy(() -> submit(BOB, deployed("datadog/agent:1")))
        .hasMessageContaining("only a default name");
    assertThat(submit(BOB, deployed("grafana/agent:2")).id()).isEqualTo(app);
  }

  private static AppSpec deployed(String image) {
    return shop("group: team", "image: '" + image + "'")
        .withNamedAfter(Image.of(image).unversionedName());
  }

  private void ask(AppId app, String key, Image image) {
    cluster.call(
        cluster.master(app),
        new MasterCall.AddAsk(Ask.of(key, 1, EngineHarness.gib(1), Launch.ofImage(image))));
  }

  private static AppSpec master(String keys) {
    return spec("master: {jar: m.jar, verticle: M, %s}".formatted(keys));
  }

  private static String login(String image, String password) {
    return "image: {name: '%s', user: ci, password: %s}".formatted(image, password);
  }
}
