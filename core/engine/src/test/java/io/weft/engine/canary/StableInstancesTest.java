package io.weft.engine.canary;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ExitCause;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Pin;
import io.weft.protocol.master.MasterCall;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two instances of version 1 on a node with room for three, and an update with one canary. */
class StableInstancesTest extends CanaryDriver {
  private Container first;

  @BeforeEach
  void runFirstVersion() {
    cluster.join(node("a", 3));
    deploy(web("v1", "instances: 2"));
    first = run(0, false);
    run(1, false);
    accept();
  }

  @Test
  void noneIsRetiredForTheCanaryAtItsIndexUntilThePromotion() {
    runCanary();

    assertThat(retire(first)).isNull();
    promote();
    assertThat(retire(first)).isEqualTo(ExitCause.REPLACED);
  }

  @Test
  void noneGivesWayOnAFullCluster() {
    crowd();
    deploy(web("v2", "canary: 1"));
    ask(0, true);

    assertThat(retire(first)).isNull();
    assertThat(cluster.liveTasks(app)).hasSize(2);
  }

  @Test
  void oneThatCrashesBesideACanaryKeepsItsRoomAndItsUrls() {
    pin(first, "old");
    assertThat(pin(runCanary(), "new")).isEqualTo("new");
    AppId crowd = crowd();

    cluster.exit(first.id(), 1);

    assertThat(cluster.liveTasks(crowd)).isEmpty();
    assertThat(pin(run(0, false), "new")).isEqualTo("old");
  }

  @Test
  void aCanaryKeepsItsOwnRoomUntilARollback() {
    Container canary = runCanary();
    AppId crowd = crowd();

    cluster.exit(canary.id(), 1);
    assertThat(cluster.liveTasks(crowd)).isEmpty();
    canary = run(0, true);
    change((changes, found) -> changes.rollBack(OWNER, found, null, 0));
    assertThat(retire(canary)).isEqualTo(ExitCause.REPLACED);
    cluster.exit(canary.id(), 0);
    assertThat(cluster.liveTasks(crowd)).hasSize(1);
  }

  private Container runCanary() {
    deploy(web("v2", "canary: 1"));
    Container canary = run(0, true);
    accept();
    return canary;
  }

  /** Submits a job that takes whatever room comes free. */
  private AppId crowd() {
    AppId job = cluster.submit("crowd");
    cluster.ask(job, "all", 5, EngineHarness.gib(1));
    return job;
  }

  private ExitCause retire(Container instance) {
    call(new MasterCall.Retire(instance.id()));
    return cluster.state().findLive(instance.id()).orElseThrow().stopCause();
  }

  private String pin(Container instance, String found) {
    return cluster
        .step(engine -> engine.pin(instance.id(), "url", new Pin(found, true)))
        .orElseThrow()
        .sha256();
  }
}
