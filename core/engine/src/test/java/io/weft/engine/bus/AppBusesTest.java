package io.weft.engine.bus;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.services;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.engine.EngineHarness;
import io.weft.engine.decision.Effect;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two instances of one app on the bus "shop": {@code first} on node b, and {@code second} on a. */
class AppBusesTest {
  private final EngineHarness cluster = new EngineHarness();
  private ContainerId first;
  private ContainerId second;
  private long calls;

  @BeforeEach
  void runTwoInstances() {
    Stream.of("a", "b").forEach(id -> cluster.join(node(id, 8)));
    AppId app = cluster.deploy(OWNER, services("app", "v1", 2, "shop"), null).id();
    first = cluster.addInstance(app, 0);
    second = cluster.addInstance(app, 1);
  }

  @Test
  void routesAreRelayedWithoutTheJournalAndEndWithTheirContainer() {
    announce(second, second);

    assertThat(cluster.during(() -> announce(first, first)))
        .isEqualTo(
            """
            to [c-1-3] on a: routes [work] to c-1-2
            to [c-1-2] on b: has [c-1-2, c-1-3] with routes of [c-1-2, c-1-3]
            """);
    assertThat(cluster.during(() -> announce(second, first)))
        .as("none speaks for another")
        .isEmpty();
    assertThat(cluster.during(() -> cluster.exit(first, 1)))
        .contains("to [c-1-3] on a: loses c-1-2");
    assertThat(cluster.during(() -> announce(second, second))).contains("with routes of [c-1-3]");
  }

  @Test
  void aRepeatedCallTakesEffectOnceEvenAcrossARestart() {
    DataRequest add = new DataRequest(1, 1, new DataCall.Add("n", 5));
    send(first, add);
    restart();

    assertThat(send(first, add).get(0).count()).isEqualTo(5);
    assertThat(send(second, add).get(0).count()).isEqualTo(10);
  }

  @Test
  void anEntryHonoursItsConditionAndItsLifetime() {
    call(
        first, new DataCall.Write("m", blob(1), blob(1), 2000, DataCall.Condition.IF_ABSENT, null));

    assertThat(
            call(
                second,
                new DataCall.Write("m", blob(1), blob(2), 0, DataCall.Condition.IF_ABSENT, null)))
        .matches(answer -> !answer.applied() && answer.values().equals(List.of(blob(1))));
    assertThat(
            call(
                    second,
                    new DataCall.Write(
                        "m", blob(1), null, 0, DataCall.Condition.IF_EXPECTED, blob(2)))
                .applied())
        .isFalse();
    assertThat(call(second, new DataCall.Size("m")).count()).isOne();
    cluster.elapse(2, "a", "b");
    assertThat(call(second, new DataCall.Get("m", blob(1))).values()).isEmpty();
  }

  @Test
  void aLockGoesToOneCallAtATimeAndPassesOnWhenItsHolderEnds() {
    DataCall lock = new DataCall.Lock("door");
    call(first, lock);
    restart();

    assertThat(send(first, new DataRequest(2, 0, lock))).as("not even its own container").isEmpty();
    assertThat(send(second, new DataRequest(7, 0, lock))).isEmpty();
    assertThat(send(second, new DataRequest(8, 0, new DataCall.Unlock("door", 1))))
        .extracting(DataAnswer::number)
        .containsExactly(8L);

    assertThat(cluster.during(() -> cluster.exit(first, 1)))
        .contains("to c-1-3: answer 7")
        .doesNotContain("answer 2");
  }

  @Test
  void theDataLastsUntilTheLastAppOnItsBusHasSettled() {
    call(first, new DataCall.Add("n", 5));
    ContainerId sibling =
        cluster.addInstance(
            cluster.deploy(OWNER, services("sibling", "v1", 1, "shop"), null).id(), 0);

    end("app");
    assertThat(call(sibling, new DataCall.Add("n", 0)).count()).isEqualTo(5);
    end("sibling");
    assertThat(cluster.state().buses()).isEmpty();
  }

  private void end(String name) {
    AppId app = cluster.idOf(name);
    cluster.kill(name);
    cluster.state().app(app).containers().live().forEach(each -> cluster.exit(each.id(), 0));
  }

  private void restart() {
    cluster.restart();
    for (String id : List.of("a", "b")) {
      cluster.join(
          node(id, 8),
          cluster.state().node(id).containers().stream()
              .map(NodeEvent.Preparing::new)
              .toArray(NodeEvent[]::new));
    }
  }

  private void announce(ContainerId from, ContainerId about) {
    cluster.send(
        cluster.nodeOf(from),
        new NodeEvent.Announced(
            from, new Routes(about, "h:1", Routes.Phase.SERVING, true, Map.of("work", 1)), null));
  }

  private DataAnswer call(ContainerId from, DataCall call) {
    calls++;
    return send(from, new DataRequest(calls, calls, call)).get(0);
  }

  private List<DataAnswer> send(ContainerId from, DataRequest request) {
    cluster.takeEffects();
    cluster.send(cluster.nodeOf(from), new NodeEvent.DataCalled(from, request));
    return cluster.takeEffects().stream()
        .map(effect -> ((NodeOrder.DataAnswered) ((Effect.SendOrder) effect).order()).answer())
        .toList();
  }

  private static Blob blob(int length) {
    return new Blob(new byte[length]);
  }
}
