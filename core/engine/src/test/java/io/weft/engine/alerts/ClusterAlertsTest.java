package io.weft.engine.alerts;

import static io.weft.engine.alerts.AlertDriver.ANN;
import static io.weft.engine.alerts.AlertDriver.hook;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AlertEvent;
import io.weft.api.Webhook;
import io.weft.engine.EngineHarness;
import io.weft.engine.alerts.AlertDriver.Sent;
import io.weft.engine.decision.AlertSettings;
import io.weft.engine.decision.EngineLimits;
import io.weft.protocol.alerts.PostResult;
import io.weft.protocol.session.NodeEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterAlertsTest {
  private static final int RESOLVE_SECONDS = (int) ClusterAlerts.RESOLVE_AFTER.toSeconds();
  private static final ManagerHealth ALONE =
      new ManagerHealth("rm1", true, "there is no standby", List.of());
  private static final ManagerHealth WELL = new ManagerHealth("rm1", false, null, List.of());
  private static final ManagerHealth NO_STANDBY =
      new ManagerHealth("rm1", false, "rm2 does not answer", List.of());
  private static final Webhook ALL =
      hook(
          "http://ops",
          AlertEvent.NODE_LOST,
          AlertEvent.NODE_UNHEALTHY,
          AlertEvent.LOW_DISK,
          AlertEvent.NO_STANDBY,
          AlertEvent.RESOLVED);

  private AlertDriver driver = driverFor(ALL);
  private ManagerHealth managers = ALONE;

  @Test
  void manyLostNodesShareAFewAlerts() {
    IntStream.rangeClosed(1, 40).forEach(number -> driver.join("n" + number));
    List<String> alerts = new ArrayList<>();

    for (int number = 1; number <= 18; number++) {
      driver.alive.remove("n" + number);
      alerts.addAll(elapse(1));
    }
    alerts.addAll(elapse(80));

    assertThat(alerts).hasSize(2);
    assertThat(alerts.get(0)).startsWith("node-lost: n1 was lost with 0 containers; n2 was lost");
    assertThat(alerts.get(1)).endsWith("; and 2 more");
  }

  @Test
  void aNodeThatComesAndGoesIsReportedOnceAndThenResolved() {
    driver.join("n1");
    List<String> alerts = new ArrayList<>();

    for (int round = 0; round < 3; round++) {
      driver.alive.clear();
      alerts.addAll(elapse(12));
      driver.join("n1");
      alerts.addAll(elapse(100));
    }
    assertThat(alerts).containsExactly("node-lost: n1 was lost with 0 containers");

    assertThat(elapse(RESOLVE_SECONDS - 90)).containsExactly("resolved: n1 is back");
    assertThat(driver.cluster.state().alerts().incidents()).isEmpty();
  }

  @Test
  void aTakeoverNeitherLosesNorRepeatsTheNewsOfANode() {
    driver.join("n1");
    driver.alive.clear();
    assertThat(elapse(12)).isEmpty();

    driver.takeOver();
    assertThat(elapse(10)).hasSize(1);
    driver.takeOver();

    assertThat(elapse(RESOLVE_SECONDS + 10)).isEmpty();
  }

  @Test
  void aDrainedNodeGoesInSilence() {
    driver.join("n1");
    driver.cluster.drain(ANN, "n1", 1);
    driver.alive.clear();

    assertThat(elapse(30)).isEmpty();
    assertThat(driver.cluster.state().node("n1").isLost()).isTrue();
  }

  @Test
  void aForgottenNodeIsNotSaidToBeBack() {
    driver.join("n1");
    driver.alive.clear();
    assertThat(elapse(20)).hasSize(1);

    driver.cluster.step(engine -> engine.forgetNode(ANN, "n1", 0));

    assertThat(elapse(RESOLVE_SECONDS + 10)).isEmpty();
    assertThat(driver.cluster.state().alerts().incidents()).isEmpty();
  }

  @Test
  void aNodesDiskAndItsOtherChecksHaveEventsOfTheirOwn() {
    driver.join("n1");
    driver.join("n2");
    driver.cluster.send("n1", new NodeEvent.Checked("its disk is full", false, true));
    driver.cluster.send("n2", new NodeEvent.Checked("its script fails", false, false));
    assertThat(elapse(10))
        .containsExactly(
            "low-disk: n1 is unhealthy: its disk is full",
            "node-unhealthy: n2 is unhealthy: its script fails");

    driver.cluster.send("n1", new NodeEvent.Checked(null, false, false));

    assertThat(elapse(RESOLVE_SECONDS + 10))
        .containsExactly("resolved: the disk of n1 has room again");
  }

  @Test
  void aManagersLowDiskIsPostedAtOnceAndWithoutTheJournal() {
    ManagerHealth low =
        new ManagerHealth(
            "rm1",
            false,
            null,
            List.of(new ManagerHealth.Member("rm2", true, "rm2 is nearly full")));

    List<AlertManager.OperatorPost> posts =
        driver.cluster.step(engine -> engine.withAlerts(alerts -> alerts.watchCluster(low, 0)));

    assertThat(posts)
        .singleElement()
        .matches(
            due ->
                due.urgent()
                    && due.post().user() == null
                    && due.post().body().contains("rm2 is nearly full"));
  }

  @Test
  void aMissingStandbyIsReportedOnlyAfterTheGraceAndOnlyInAGroup() {
    assertThat(elapse(100)).isEmpty();
    for (int restart = 0; restart < 3; restart++) {
      managers = NO_STANDBY;
      assertThat(elapse(55)).isEmpty();
      managers = WELL;
      assertThat(elapse(1)).isEmpty();
    }

    managers = NO_STANDBY;
    assertThat(elapse(61))
        .containsExactly(
            "no-standby: no ResourceManager could take over from rm1: rm2 does not answer");
    driver.takeOver();
    assertThat(elapse(100)).isEmpty();
    managers = WELL;
    assertThat(elapse(RESOLVE_SECONDS + 1)).containsExactly("resolved: a standby is ready again");
  }

  @Test
  void aTakeoverIsReportedToThoseWhoAskButAFirstStartIsNot() {
    driver =
        driverFor(
            hook("http://ops", AlertEvent.TAKEOVER, AlertEvent.LOW_DISK, AlertEvent.RESOLVED));
    managers = WELL;
    driver.join("n1");
    assertThat(elapse(5)).isEmpty();

    driver.takeOver();
    assertThat(elapse(5)).containsExactly("takeover: rm1 has taken over");
    driver.takeOver();

    assertThat(elapse(RESOLVE_SECONDS + 10)).containsExactly("takeover: rm1 has taken over");
    assertThat(driver.cluster.state().alerts().incidents()).isEmpty();
  }

  @Test
  void withoutAWebhookNothingIsJournaled() {
    driver = driverFor();
    driver.join("n1");
    driver.alive.clear();

    assertThat(driver.cluster.during(() -> elapse(20)))
        .contains("NodeLost")
        .doesNotContain("Incident");
  }

  private static AlertDriver driverFor(Webhook... webhooks) {
    return new AlertDriver(
        EngineLimits.DEFAULT.withAlerts(new AlertSettings("weft", 1, List.of(webhooks))));
  }

  /** Lets seconds pass, and returns the alerts that a healthy receiver gets meanwhile. */
  private List<String> elapse(int seconds) {
    List<String> received = new ArrayList<>();
    EngineHarness cluster = driver.cluster;
    for (int second = 0; second < seconds; second++) {
      assertThat(driver.elapse(1)).as("alerts for nodes to post").isEmpty();
      Deque<AlertManager.OperatorPost> due =
          new ArrayDeque<>(
              cluster.step(
                  engine ->
                      engine.withAlerts(
                          alerts -> alerts.watchCluster(managers, cluster.nowMillis()))));
      while (!due.isEmpty()) {
        Sent sent = new Sent("", due.remove().post());
        received.add(sent.field("event") + ": " + sent.field("message"));
        due.addAll(
            cluster.step(
                engine ->
                    engine.withAlerts(
                        alerts ->
                            alerts.onOperatorPosted(sent.post().id(), PostResult.DELIVERED, 0))));
      }
    }
    return received;
  }
}
