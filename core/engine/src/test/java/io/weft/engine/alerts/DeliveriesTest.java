package io.weft.engine.alerts;

import static io.weft.engine.alerts.AlertDriver.ANN;
import static io.weft.engine.alerts.AlertDriver.BOB;
import static io.weft.engine.alerts.AlertDriver.BUSY;
import static io.weft.engine.alerts.AlertDriver.hook;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.weft.api.AlertEvent;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.api.Webhook;
import io.weft.engine.EngineHarness;
import io.weft.engine.alerts.AlertDriver.Sent;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.Delivery;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.alerts.Alert;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeliveriesTest {
  private static final Webhook HOOK = hook("https://hooks.example.org/s3cret");

  private AlertDriver driver = new AlertDriver(EngineLimits.DEFAULT);

  @BeforeEach
  void addNodes() {
    driver.join("n1");
    driver.join("n2");
  }

  @Test
  void pausesDoubleUpToAMinuteAndEveryTryIsTheSameFromAnotherNode() {
    driver.fail(ANN, HOOK);
    Sent last = driver.next();

    for (int pause : List.of(1, 2, 4, 8, 16, 32, 60, 60)) {
      driver.answer(last, BUSY);
      assertThat(driver.elapse(pause - 1)).isEmpty();
      Sent again = driver.next();
      assertThat(again.post()).isEqualTo(last.post());
      assertThat(again.node()).isNotEqualTo(last.node());
      last = again;
    }
    driver.answer(last, PostResult.DELIVERED);

    assertThat(driver.outbox()).isEmpty();
    assertThat(driver.cluster.events("alert-delayed"))
        .containsExactly(
            "job will try again to post 'failed' to its webhook 1: its receiver answered with HTTP 503");
  }

  @Test
  void aReceiverMayAskForALongerPause() {
    driver.fail(ANN, HOOK);
    driver.answer(driver.next(), new PostResult("429", Duration.ofSeconds(7)));

    assertThat(driver.elapse(6)).isEmpty();
    assertThat(driver.elapse(1)).hasSize(1);
  }

  @Test
  void aFailureThatCannotPassIsGivenUpAtOnce() {
    driver.fail(ANN, hook("http://other", AlertEvent.KILLED), HOOK);
    driver.answer(driver.next(), PostResult.permanent("its receiver answered with HTTP 404"));

    assertThat(driver.outbox()).isEmpty();
    assertThat(driver.cluster.events("alert-dropped"))
        .containsExactly(
            "job gave up posting 'failed' to its webhook 2: its receiver answered with HTTP 404");
  }

  @Test
  void anAlertOutlivesItsAppAndIsGivenUpAfterADay() {
    EngineLimits usual = EngineLimits.DEFAULT;
    driver =
        new AlertDriver(
            new EngineLimits(
                usual.nodeTimeout(),
                usual.restartGrace(),
                usual.massLossGrace(),
                3,
                10,
                10,
                Duration.ofHours(1),
                usual.quotas(),
                usual.state()));
    addNodes();
    AppId app = driver.fail(ANN, HOOK);
    driver.cluster.exit(driver.cluster.master(app), 0);
    driver.answer(driver.next(), BUSY);

    driver.cluster.pause(23 * 3600);
    assertThat(driver.cluster.state().findApp(app)).isEmpty();
    driver.answer(driver.next(), BUSY);
    assertThat(driver.outbox()).hasSize(1);
    driver.cluster.pause(3600);
    driver.answer(driver.next(), BUSY);

    assertThat(driver.cluster.events("alert-dropped"))
        .singleElement()
        .asString()
        .endsWith("after 1d, its receiver answered with HTTP 503");
    assertThat(driver.cluster.state().accounts().of("ann").bytes()).isZero();
  }

  @Test
  void aTakeoverRepeatsTheTryAndAnEarlierEpochsSuccessCounts() {
    driver.fail(ANN, HOOK);
    Sent first = driver.next();

    driver.takeOver();
    Sent second = driver.next();
    assertThat(second.post()).isEqualTo(first.post());
    driver.answer(
        new Sent(second.node().equals("n1") ? "n2" : "n1", first.post()), PostResult.DELIVERED);
    driver.answer(second, BUSY);

    assertThat(driver.outbox()).isEmpty();
    assertThat(driver.elapse(5)).isEmpty();
  }

  @Test
  void anotherNodeTakesOverFromOneThatFallsSilentOrNeverAnswers() {
    driver.fail(ANN, HOOK);
    Sent first = driver.next();

    driver.alive.remove(first.node());
    assertThat(driver.elapse(5)).singleElement().matches(sent -> !sent.node().equals(first.node()));
    assertThat(driver.elapse(15)).isEmpty();
    assertThat(driver.elapse(10)).extracting(Sent::post).containsExactly(first.post());
  }

  @Test
  void onlyANodeThatCouldRunTheAppPostsItsAlerts() {
    driver.join(
        new NodeProfile(
            "old",
            "store",
            EngineHarness.gib(4),
            "rack",
            List.of("dmz"),
            "none",
            "",
            1,
            "",
            Map.of(),
            new DaemonVersion("0.1.0", 1),
            null));
    driver.join("drained", "dmz");
    driver.cluster.drain(ANN, "drained", 600);
    TaskSpec task =
        EngineHarness.spec("job", 0)
            .tasks()
            .get(0)
            .withPlacement(Placement.ANYWHERE.withLabels("dmz"));
    AppId app =
        driver.submit(ANN, AppSpec.ofTasks("job", List.of(task)).withWebhooks(List.of(HOOK)));
    driver.finish(app, Outcome.failed(1, ""));

    assertThat(driver.elapse(2)).isEmpty();
    assertThat(driver.cluster.events("alert-delayed"))
        .singleElement()
        .asString()
        .contains("no node");
    driver.join("edge", "dmz");
    driver.cluster.send("edge", new NodeEvent.Checked("its disk is full", false, true));

    assertThat(driver.elapse(3))
        .extracting(Sent::node, sent -> sent.post().user())
        .containsExactly(tuple("edge", "ann"));
  }

  @Test
  void aUsersHangingReceiversDelayNobodyElse() {
    IntStream.range(0, 6).forEach(number -> driver.fail(ANN, hook("http://hangs/" + number)));
    assertThat(driver.elapse(1)).hasSize(Deliveries.TRIES_AT_ONCE_PER_OWNER);

    driver.fail(BOB, hook("http://hangs/0"));

    assertThat(driver.next().post().user()).isEqualTo("bob");
  }

  @Test
  void anAlertThatItsReceiverChokesOnHoldsUpNoOtherApps() {
    driver.fail(ANN, HOOK);
    AppId second = driver.fail(ANN, HOOK);

    driver.answer(driver.next(), BUSY);

    assertThat(driver.next().body().at("/app/id").asText()).isEqualTo(second.toString());
  }

  @Test
  void aFullOutboxDropsTheOldestAlertsOfItsFullestReceiver() {
    Deliveries deliveries = deliveries(StateLimits.NONE);
    deliveries.queue(delivery("other", "bob", "http://dead"), 0);
    deliveries.queue(delivery("rare", "ann", "http://well"), 0);

    IntStream.range(0, 3000)
        .forEach(number -> deliveries.queue(delivery("d" + number, "ann", "http://dead"), 0));

    assertThat(driver.outbox())
        .extracting(Delivery::id)
        .contains("other", "rare", "d2999")
        .doesNotContain("d0");
    assertThat(driver.cluster.state().accounts().of("ann").liveBytes())
        .isBetween(Deliveries.BYTES_PER_OWNER - 2000, Deliveries.BYTES_PER_OWNER);
    assertThat(driver.cluster.events("alert-dropped"))
        .first()
        .asString()
        .endsWith("too many alerts were waiting");
  }

  @Test
  void aUserWhoseShareIsFullStillGetsTheirLatestAlerts() {
    Deliveries deliveries = deliveries(new StateLimits(Sizes.MIB, 1));

    IntStream.range(0, 100)
        .forEach(number -> deliveries.queue(delivery("d" + number, "ann", "http://dead"), 0));

    assertThat(driver.outbox())
        .hasSizeBetween(10, 40)
        .last()
        .extracting(Delivery::id)
        .isEqualTo("d99");
  }

  private Deliveries deliveries(StateLimits limits) {
    return new Deliveries(new Ledger(driver.cluster.state(), limits));
  }

  private static Delivery delivery(String id, String owner, String url) {
    Alert.AppRef app = new Alert.AppRef(new AppId(1), "job", owner);
    return new Delivery(
        new Alert(id, AlertEvent.FAILED, null, 0, "weft", app, List.of(), "job failed"),
        url,
        1,
        List.of());
  }
}
