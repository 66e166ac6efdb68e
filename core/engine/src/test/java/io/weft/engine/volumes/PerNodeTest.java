package io.weft.engine.volumes;

import static io.weft.engine.volumes.ServiceDriver.WITH_PORT;
import static io.weft.engine.volumes.ServiceDriver.WITH_VOLUME;
import static io.weft.engine.volumes.ServiceDriver.service;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Placement;
import io.weft.api.Serving;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.protocol.master.MasterCall;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which nodes run a per-node service, and with which index. */
class PerNodeTest {
  private final ServiceDriver driver = new ServiceDriver();
  private final EngineHarness cluster = driver.cluster;
  private AppId app;

  @BeforeEach
  void addNodes() {
    driver.addNode("a", "one", "edge");
    driver.addNode("b", "one", "edge");
    driver.addNode("c", "two", "edge");
    driver.addNode("d", "three");
  }

  @Test
  void theOtherNodesKeepTheirIndexesAsNodesComeAndGo() {
    deploy(Serving.DEFAULT);
    assertThat(slots()).isEqualTo(Map.of(0, "a", 1, "b", 2, "c"));
    assertThat(driver.run(app, 2).node()).isEqualTo("c");

    driver.lose("b");
    assertThat(slots()).isEqualTo(Map.of(0, "a", 2, "c"));
    assertThat(cluster.report(app).rollout().services().get(0).instances()).isEqualTo(2);
    driver.ask(app, 1);
    assertThat(cluster.liveTasks(app)).hasSize(1);

    driver.addNode("e", "four", "edge");
    cluster.tick(100);
    assertThat(driver.newest(app).node()).isEqualTo("e");
  }

  @Test
  void aNodeGetsTheIndexOfItsVolumeBackInANewApp() {
    deploy(WITH_VOLUME);
    List.of(0, 1, 2).forEach(index -> driver.run(app, index));
    cluster.kill("agent");
    driver.lose("b");
    driver.addNode("a2", "four", "edge");
    deploy(WITH_VOLUME);
    driver.join("b");
    cluster.tick(100);

    assertThat(slots()).isEqualTo(Map.of(0, "a", 1, "b", 2, "c", 3, "a2"));
  }

  @Test
  void withAFixedPortEachHostGetsOneInstance() {
    deploy(WITH_PORT);
    assertThat(slots()).isEqualTo(Map.of(0, "a", 1, "c"));
  }

  @Test
  void onADrainingNodeTheInstanceGoesLast() {
    deploy(Serving.DEFAULT);
    Container instance = driver.run(app, 2);
    AppId job = cluster.submit("job");
    cluster.ask(job, "crowd", 15, EngineHarness.gib(1));
    cluster.drain(ClusterDriver.ADMIN, "c", 60);
    cluster.tick(100);
    assertThat(driver.retire(instance)).isNull();

    cluster.liveTasks(job).stream()
        .filter(task -> task.node().equals("c"))
        .forEach(task -> cluster.exit(task.id(), 0));
    cluster.tick(100);
    assertThat(slots()).doesNotContainValue("c");
  }

  @Test
  void itCannotBeScaledAndARollbackRestoresTheNumberOfInstances() {
    app = driver.deploy("agent", service("v0", 2, Serving.DEFAULT));
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(1));
    deploy(Serving.DEFAULT);
    assertThatThrownBy(
            () -> cluster.step(engine -> engine.scale(EngineHarness.OWNER, app, null, 1, 0)))
        .hasMessageContaining("one instance on each node");

    cluster.step(
        engine ->
            engine.withVersions(
                app, (changes, found) -> changes.rollBack(EngineHarness.OWNER, found, null, 0)));

    assertThat(cluster.report(app).rollout().services().get(0).instances()).isEqualTo(2);
    assertThat(slots()).isEmpty();
  }

  private void deploy(Serving serving) {
    app =
        driver.deploy(
            "agent",
            service("v1", 0, serving)
                .withPerNode(true)
                .withPlacement(Placement.ANYWHERE.withLabels("edge")));
  }

  private Map<Integer, String> slots() {
    return cluster.state().app(app).slots().of("db");
  }
}
