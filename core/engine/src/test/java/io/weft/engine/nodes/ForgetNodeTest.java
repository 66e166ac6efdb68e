package io.weft.engine.nodes;

import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.id;
import static io.weft.engine.EngineHarness.node;
import static io.weft.protocol.report.NodeReport.State.HEALTHY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.EngineLimits;
import io.weft.protocol.Caller;
import io.weft.protocol.report.NodeReport;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ForgetNodeTest {
  private static final Caller ADMIN = ClusterDriver.ADMIN;
  private static final int TIMEOUT_SECONDS = (int) EngineLimits.DEFAULT.nodeTimeout().toSeconds();

  private final EngineHarness cluster = new EngineHarness();

  @Test
  void aStoppedNodeLosesItsContainersAndItsRoomAtOnceAndMayJoinAgain() {
    cluster.join(node("a", 8));
    AppId app = cluster.submit("job");
    cluster.ask(app, "t", 1, gib(1));
    cluster.start(id("c-1-2"));
    cluster.join(node("b", 4));
    cluster.deregister("a");

    assertThat(cluster.during(() -> forget("a")))
        .contains("ContainerEnded c-1-2 node-lost", "NodeForgotten a");
    assertThat(cluster.reports().nodes()).extracting(NodeReport::id).containsExactly("b");
    assertThat(cluster.nodeOf(cluster.master(app))).isEqualTo("b");
    assertThat(cluster.during(() -> cluster.ask(app, "large", 1, gib(6))))
        .doesNotContain("Granted");
    cluster.elapse(10 * TIMEOUT_SECONDS, "b");
    assertThat(cluster.report(app).state()).isEqualTo(AppState.RUNNING);

    cluster.join(node("a", 8));
    assertThat(cluster.reports().nodes())
        .extracting(NodeReport::state)
        .containsExactly(HEALTHY, HEALTHY);
  }

  @Test
  void aDrainedNodeThatIsLostIsForgottenWithItsDrain() {
    cluster.join(node("a", 8));
    cluster.drain(ADMIN, "a", 1);
    cluster.elapse(TIMEOUT_SECONDS + 1);

    forget("a");
    cluster.restart();
    assertThat(cluster.reports().nodes()).isEmpty();

    cluster.join(node("a", 8));
    assertThat(cluster.reports().nodes()).extracting(NodeReport::state).containsExactly(HEALTHY);
  }

  @Test
  void aLiveNodeIsRefusedAlsoWhileItLooksForTheNewResourceManager() {
    cluster.join(node("a", 8));
    assertThatThrownBy(() -> forget("a"))
        .hasMessageContainingAll("is in touch", "stop its NodeManager");
    assertThatThrownBy(() -> forget("x")).hasMessageContaining("there is no node 'x'");

    cluster.restart();
    assertThatThrownBy(() -> forget("a")).hasMessageContaining("may be about to join");
    cluster.elapse(3);
    assertThat(forget("a").id()).isEqualTo("a");
  }

  @Test
  void anAtMostOneInstanceIsNotLostBeforeItsLeaseHasRunOut() {
    cluster.join(node("a", 8));
    Serving leased = new Serving(List.of(), null, Duration.ofMinutes(1), Duration.ZERO, true);
    ServiceSpec service = ServiceSpec.of("db", 1, gib(1), Launch.of("db").withServing(leased));
    AppId app = cluster.deploy(ADMIN, AppSpec.ofServices("db", List.of(service)), null).id();
    ContainerId instance = cluster.addInstance(app, 0);
    cluster.deregister("a");
    cluster.elapse(TIMEOUT_SECONDS - 2);

    assertThatExceptionOfType(Refusal.class)
        .isThrownBy(() -> forget("a"))
        .withMessageContaining("at-most-one")
        .satisfies(refusal -> assertThat(refusal.retryAfter()).contains(Duration.ofSeconds(2)));
    assertThat(cluster.state().findLive(instance)).isPresent();

    cluster.elapse(2);
    forget("a");
    assertThat(cluster.state().findLive(instance)).isEmpty();
  }

  private NodeReport forget(String node) {
    return cluster.step(engine -> engine.forgetNode(ADMIN, node, cluster.nowMillis()));
  }
}
