package io.weft.engine.canary;

import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Container;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.Traffic;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** An instance of version 1 on the node 'a', and its canary on 'b'. Both report on their bus. */
class CanaryJudgeTest extends CanaryDriver {
  private Container stable;
  private Container canary;

  @BeforeEach
  void runCanary() {
    cluster.join(node("a", 1));
    deploy(web("v1", ""));
    stable = run(0, false);
    accept();
    cluster.join(node("b", 1));
    deploy(web("v2", "canary: 1"));
    canary = run(0, true);
    accept();
  }

  @Test
  void aBadCanaryIsRevertedWithBothFigures() {
    serve(12, 20, 1);

    assertThat(wanted()).isEqualTo("1 web v1");
    assertThat(cluster.events("reverted"))
        .containsExactly(
            "shop gave up version 2: in web, version 2 failed 160 of 800 bus messages (20.0%), and version 1 failed 8 of 800 (1.0%)");
  }

  @Test
  void aNewResourceManagerReachesTheSameVerdict() {
    serve(6, 20, 0);
    takeOver(node("a", 1), node("b", 1));
    assertThat(rollout().rejection()).isNull();

    serve(12, 20, 0);

    assertThat(rollout().rejection().version()).isEqualTo(2);
  }

  @Test
  void aCanaryThatFailsAsOftenAsTheStableVersionStays() {
    serve(60, 30, 30);

    assertThat(rollout().canary().ready()).isTrue();
  }

  @Test
  void errorsCountNeitherWhileACanarysNodeIsOutOfTouchNorAfterThePromotion() {
    serve(6, 20, 0);
    cluster.disconnect("b");
    cluster.elapse(2, "a");
    cluster.join(node("b", 1), new NodeEvent.Started(canary.id(), 1, null));
    serve(6, 20, 0);
    promote();
    serve(20, 20, 0);

    assertThat(wanted()).isEqualTo("1 web v2");
  }

  /** Each instance gets 100 messages a second, and fails so many of them. */
  private void serve(int seconds, int canaryErrors, int stableErrors) {
    for (int second = 0; second < seconds; second++) {
      report(canary, canaryErrors);
      report(stable, stableErrors);
      cluster.tick(1000);
    }
  }

  private void report(Container instance, int errors) {
    Traffic traffic = new Traffic(100, errors, 0, 0, Latencies.NONE);
    cluster.send(
        instance.node(), new NodeEvent.BusMeasured(instance.id(), new BusTraffic(1000, traffic)));
  }
}
