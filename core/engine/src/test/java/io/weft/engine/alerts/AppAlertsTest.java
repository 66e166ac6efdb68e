package io.weft.engine.alerts;

import static io.weft.engine.alerts.AlertDriver.ANN;
import static io.weft.engine.alerts.AlertDriver.BOB;
import static io.weft.engine.alerts.AlertDriver.hook;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.CustomMaster;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import io.weft.api.Webhook;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.AlertSettings;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.Delivery;
import io.weft.engine.state.Entry;
import io.weft.protocol.SecretId;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.SubmitReport;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AppAlertsTest {
  private static final String URL = "https://hooks.example.org/s3cret";
  private static final int WINDOW_SECONDS = (int) AppAlerts.CRASH_WINDOW.toSeconds();

  private final AlertDriver driver = new AlertDriver(EngineLimits.DEFAULT);
  private final EngineHarness cluster = driver.cluster;

  @BeforeEach
  void addNode() {
    driver.join("n1");
  }

  @Test
  void anEndGoesToTheWebhooksThatTakeItInTheDecisionThatRecordsIt() {
    Webhook[] hooks = {
      hook("http://bad"), hook("http://rest", AlertEvent.SUCCEEDED, AlertEvent.KILLED)
    };
    AppId killed = driver.submit(ANN, hooks);
    assertThat(
            cluster
                .step(
                    engine -> {
                      Decision<AppReport> decision = engine.kill(BOB, killed, 0);
                      assertThat(decision.entries())
                          .hasAtLeastOneElementOfType(Entry.AlertQueued.class);
                      return decision;
                    })
                .state())
        .isEqualTo(AppState.KILLED);
    driver.fail(ANN, hooks);
    driver.finish(driver.submit(ANN, hooks), Outcome.succeeded());
    cluster.kill(killed.toString());

    assertThat(driver.deliverAll())
        .extracting(
            sent -> sent.post().url() + " " + sent.field("event") + ": " + sent.field("message"))
        .containsExactlyInAnyOrder(
            "http://rest killed: job was killed by bob",
            "http://bad failed: job failed: t exited with code 3",
            "http://rest succeeded: job succeeded");
  }

  @Test
  void idsDifferBetweenWebhooksRerunsAndClusters() {
    AppId app = driver.fail(ANN, hook("http://a"), hook("http://b"));
    AppId rerun = cluster.step(engine -> engine.rerun(ANN, app, false, null, 0)).id();
    driver.finish(rerun, Outcome.failed(1, ""));
    AlertDriver other =
        new AlertDriver(EngineLimits.DEFAULT.withAlerts(new AlertSettings("weft", 7, List.of())));
    other.join("n1");
    other.fail(ANN, hook("http://a"));

    assertThat(Stream.concat(driver.outbox().stream(), other.outbox().stream()).map(Delivery::id))
        .hasSize(5)
        .doesNotHaveDuplicates();
  }

  @Test
  void aMessageHoldsNoSecretThatAMasterQuotes() {
    setSecret("db", "stored-value");
    Launch launch =
        Launch.of("x")
            .withSecrets(Map.of("KEY", "given-value"))
            .withStoredSecrets(Map.of("DB", "db"));
    AppSpec spec =
        AppSpec.ofTasks("job", List.of(TaskSpec.of("t", 1, TaskSpec.DEFAULT_SIZE, launch)));
    AppId app = driver.submit(ANN, spec.withWebhooks(List.of(hook(URL))));

    driver.finish(
        app, Outcome.failed(1, "given-value stored-value " + URL + " pg://u:pw@db:1/x?y"));

    assertThat(driver.next().field("message"))
        .isEqualTo(
            "job failed: <hidden> <hidden> https://hooks.example.org/<hidden> pg://db:1/<hidden>");
  }

  @Test
  void aStoredSecretMustHoldAUrlForAsLongAsAnAppUsesIt() {
    Webhook stored = Webhook.ofStoredSecret("hook");
    assertThatThrownBy(() -> driver.submit(ANN, stored))
        .hasMessageContaining("no stored secret 'hook'");
    setSecret("hook", "s3cret");
    assertThatThrownBy(() -> driver.submit(ANN, stored))
        .hasMessageContaining("takes a URL")
        .hasMessageNotContaining("s3cret");
    setSecret("hook", "http://first");
    AppId app = driver.submit(ANN, stored);
    assertThatThrownBy(() -> setSecret("hook", "s3cret")).hasMessageContaining("takes a URL");
    setSecret("hook", URL);

    driver.finish(app, Outcome.failed(1, ""));

    assertThat(driver.next().post().url()).isEqualTo(URL);
  }

  @Test
  void aChangedWebhookReplacesNoInstance() {
    AppId app = deploy("v1", hook("http://old"));

    SubmitReport report = cluster.deploy(ANN, service("v1", hook(URL)), null);

    assertThat(report.version()).isEqualTo(1);
    assertThat(report.changes())
        .singleElement()
        .asString()
        .startsWith("notify: ")
        .doesNotContain("s3cret");
    assertThat(cluster.state().app(app).spec().webhooks()).containsExactly(hook(URL));
  }

  @Test
  void aRevertIsReportedToTheWebhookThatCameWithTheFailedVersion() {
    AppId app = deploy("v1");
    cluster.deploy(ANN, service("v2", hook(URL)), null);

    cluster.call(cluster.master(app), new MasterCall.RejectVersion(2, "api[0] exited with code 1"));

    assertThat(driver.deliverAll())
        .extracting(sent -> sent.field("event") + ": " + sent.field("message"))
        .containsExactly("reverted: shop gave up version 2: api[0] exited with code 1");
    assertThat(cluster.state().app(app).spec().webhooks()).containsExactly(hook(URL));
  }

  @Test
  void aCrashLoopIsReportedOnceForAnEpisodeThroughTakeovers() {
    AppId app = deploy("v1", hook(URL, AlertEvent.CRASHING, AlertEvent.RESOLVED));
    crash(app, 0, 4);
    driver.takeOver();
    assertThat(driver.deliverAll()).isEmpty();

    crash(app, 0, 1);
    assertThat(driver.deliverAll())
        .extracting(sent -> sent.field("message"))
        .containsExactly(
            "shop keeps crashing: api[0] has failed 5 times within 15m; the last time it exited with code 1");
    driver.takeOver();
    crash(app, 0, 6);
    cluster.pause(WINDOW_SECONDS - 10);
    crash(app, 0, 1);
    cluster.pause(WINDOW_SECONDS - 10);
    assertThat(driver.deliverAll()).isEmpty();

    cluster.pause(10);
    crash(app, 0, 5);
    assertThat(driver.deliverAll())
        .extracting(sent -> sent.field("event") + " " + sent.field("resolves"))
        .containsExactly("resolved crashing", "crashing ");
    cluster.kill(app.toString());
    assertThat(cluster.state().alerts().incidents()).isEmpty();
  }

  @Test
  void aCorrectedWebhookHearsOfACrashLoopThatGoesOn() {
    AppId app = deploy("v1", hook("http://typo"));
    crash(app, 0, 5);
    driver.deliverAll();

    cluster.deploy(ANN, service("v1", hook(URL)), null);
    crash(app, 0, 3);

    assertThat(driver.deliverAll()).extracting(sent -> sent.post().url()).containsExactly(URL);
  }

  @Test
  void aMastersWordsAreLeftOutOnceASecretOfItHasChanged() {
    setSecret("db", "old-value");
    Launch launch =
        Launch.ofVerticle("Master", List.of(new FileRef("a.jar", "0".repeat(64), false)), "{}")
            .withStoredSecrets(Map.of("DB", "db"));
    AppId app =
        driver.submit(
            ANN,
            AppSpec.ofMaster("job", new CustomMaster(launch, VerticleSpec.DEFAULT_SIZE, false))
                .withWebhooks(List.of(hook(URL))));
    cluster.withTenants(
        tenants ->
            tenants
                .secrets()
                .set(ANN, SecretId.ofUser("ann", "db"), "new-value", cluster.nowMillis() + 1));

    driver.finish(app, Outcome.failed(1, "cannot log in with old-value"));

    assertThat(driver.next().field("message"))
        .startsWith("job failed; ")
        .doesNotContain("old-value");
  }

  @Test
  void scatteredFailuresAndTheClustersDoingAreNoCrashLoop() {
    AppId app = deploy("v1", hook(URL));

    IntStream.range(0, 5).forEach(index -> crash(app, index, 1));
    for (int round = 0; round < 6; round++) {
      cluster.send(
          "n1",
          new NodeEvent.Ended(
              cluster.addInstance(app, 0), Exit.of(ExitCause.NODE_LOST, 137, "was interrupted")));
    }
    for (int round = 0; round < 6; round++) {
      cluster.pause(WINDOW_SECONDS / 4);
      crash(app, 1, 1);
    }

    assertThat(driver.outbox()).isEmpty();
  }

  private void crash(AppId app, int index, int times) {
    for (int time = 0; time < times; time++) {
      cluster.exit(cluster.addInstance(app, index), 1);
    }
  }

  private AppId deploy(String program, Webhook... webhooks) {
    AppId app = cluster.deploy(ANN, service(program, webhooks), null).id();
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(1));
    return app;
  }

  private static AppSpec service(String program, Webhook... webhooks) {
    return EngineHarness.services("shop", program, 5, null).withWebhooks(List.of(webhooks));
  }

  private void setSecret(String name, String value) {
    cluster.withTenants(
        tenants -> tenants.secrets().set(ANN, SecretId.ofUser("ann", name), value, 0));
  }
}
