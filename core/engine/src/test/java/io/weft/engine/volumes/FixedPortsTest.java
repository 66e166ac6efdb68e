package io.weft.engine.volumes;

import static io.weft.engine.volumes.ServiceDriver.WITH_PORT;
import static io.weft.engine.volumes.ServiceDriver.service;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One host has one instance with a fixed port, however many nodes and apps there are. */
class FixedPortsTest {
  private final ServiceDriver driver = new ServiceDriver();
  private final EngineHarness cluster = driver.cluster;
  private AppId rival;
  private AppId app;
  private Container first;

  @BeforeEach
  void takeThePort() {
    List.of("a", "b").forEach(node -> driver.addNode(node, "host"));
    rival = driver.deploy("rival", service("v1", 1, WITH_PORT));
    app = driver.deploy("shop", service("v1", 1, WITH_PORT));
    first = driver.run(app, 0);
  }

  @Test
  void anotherAppWaitsForAnotherHost() {
    driver.ask(rival, 0);
    assertThat(cluster.liveTasks(rival)).isEmpty();
    assertThat(driver.why(rival)).contains("db of " + app + " has port 8080");

    driver.addNode("c", "other");
    assertThat(driver.newest(rival).node()).isEqualTo("c");
  }

  @Test
  void anInstanceKeepsItsPortThroughACrashAndAnUpdateButNotAKill() {
    driver.ask(rival, 0);
    cluster.exit(first.id(), 1);
    Container second = driver.run(app, 0);

    driver.deploy("shop", service("v2", 1, WITH_PORT));
    driver.ask(app, 0);
    assertThat(cluster.liveTasks(app)).hasSize(1);
    assertThat(driver.retire(second)).isEqualTo(ExitCause.REPLACED);
    cluster.exit(second.id(), 0);
    Container third = driver.newest(app);
    assertThat(third.task().version()).isEqualTo(2);

    cluster.kill("shop");
    assertThat(cluster.liveTasks(rival)).isEmpty();
    cluster.exit(third.id(), 0);
    assertThat(cluster.liveTasks(rival)).hasSize(1);
  }

  @Test
  void withAnotherHostTheSuccessorStartsFirst() {
    driver.addNode("c", "other");
    driver.deploy("shop", service("v2", 1, WITH_PORT));
    driver.ask(app, 0);

    assertThat(driver.newest(app).node()).isEqualTo("c");
    assertThat(driver.retire(first)).isNull();
  }

  @Test
  void aDrainMovesTheInstanceToAnotherNodeOfItsHost() {
    cluster.drain(ClusterDriver.ADMIN, first.node(), 60);
    cluster.exit(cluster.master(app), 0);
    driver.ask(app, 0);

    assertThat(driver.retire(first)).isEqualTo(ExitCause.DRAINED);
    cluster.exit(first.id(), 0);
    assertThat(driver.newest(app).node()).isNotEqualTo(first.node());
  }
}
