package io.weft.engine.bus;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.services;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.api.Sizes;
import io.weft.engine.Engine;
import io.weft.engine.EngineHarness;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Ledger;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.Blob;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * A web site's sessions, under the default limits of a ResourceManager with a heap of 512 MiB. The
 * engine is called directly, since the harness compares whole snapshots after each step.
 */
class SessionsTest {
  private static final int SESSIONS = 100_000;
  private static final String MAP = "vertx-web.sessions";
  private static final long TTL_MILLIS = 5000;

  /** As Vert.x Web writes a session with 100 bytes of its own. */
  private static final Blob SESSION = new Blob(new byte[228]);

  private ClusterState state;
  private Engine engine;
  private ContainerId web;
  private long calls;
  private long nowMillis;
  private List<Entry> journaled;

  @Test
  void oneHundredThousandFitAndAreListedInSmallPages() {
    start(FeatureLevel.LATEST);
    login(SESSIONS);

    assertThat(call(new DataCall.Size(MAP)).count()).isEqualTo(SESSIONS);
    assertThat(keys()).isEqualTo(IntStream.range(0, SESSIONS).mapToObj(SessionsTest::id).toList());
    assertThat(call(new DataCall.Entries(MAP, null)).refusal()).contains("0.1.0", "restart");
    assertThat(ClusterState.restore(state.snapshot()).accounts().of("owner").sharedDataBytes())
        .isEqualTo(sharedBytes());

    call(new DataCall.Clear(MAP));
    assertThat(journaled).hasSize(2);
    assertThat(sharedBytes()).isLessThan(1000);
  }

  @Test
  void aMassExpiryIsHiddenAtOnceAndRemovedOverManyTicks() {
    start(FeatureLevel.LATEST);
    login(SESSIONS);
    nowMillis = 1;
    put(SESSIONS - 1);
    nowMillis = TTL_MILLIS;

    assertThat(call(new DataCall.Get(MAP, id(SESSIONS / 2))).values()).isEmpty();
    assertThat(keys()).as("the one that was used since").containsExactly(id(SESSIONS - 1));
    assertThat(call(write(SESSIONS / 2, DataCall.Condition.IF_PRESENT)).applied()).isFalse();
    assertThat(call(write(SESSIONS / 2, DataCall.Condition.IF_ABSENT)).applied()).isTrue();
    assertThat(journaled).hasSizeLessThan(10);
    for (int tick = 0; tick < 100; tick++) {
      assertThat(engine.tick(1, nowMillis).entries()).hasSizeBetween(1, 1000);
    }
    assertThat(call(new DataCall.Size(MAP)).count()).isEqualTo(2);
    assertThat(sharedBytes()).isLessThan(2000);
  }

  @Test
  void aFullQuotaRefusesOnlyNewSessionsAndLetsTheOwnerUpdate() {
    start(FeatureLevel.LATEST);
    int count = 0;
    while (put(count).refusal() == null) {
      count++;
    }

    assertThat(count).isBetween(SESSIONS, SESSIONS * 11 / 10);
    assertThat(put(count).refusal()).contains("shared data may fill", "'users.maxState'");
    assertThat(put(0).refusal()).as("a session that exists").isNull();
    assertThat(call(new DataCall.Lock("door")).refusal()).isNull();
    new Ledger(state, limits().state()).quota().requireRoomToSubmit("owner", Sizes.MIB);
    nowMillis = TTL_MILLIS;
    assertThat(
            IntStream.range(count, count + 100).mapToObj(number -> put(number).refusal()).skip(5))
        .as("writes take the room of expired sessions before any tick")
        .containsOnlyNulls();
  }

  @Test
  void atTheFirstFeatureLevelAClearRemovesEachKey() {
    start(FeatureLevel.FIRST);
    login(3);

    assertThat(call(new DataCall.Entries(MAP, null)).values()).hasSize(6);
    call(new DataCall.Clear(MAP));
    assertThat(journaled).noneMatch(Entry.MapCleared.class::isInstance);
    assertThat(call(new DataCall.Size(MAP)).count()).isZero();
  }

  @Test
  void aContainerHoldsABoundedNumberOfLocks() {
    start(FeatureLevel.LATEST);
    IntStream.range(0, EngineLimits.LOCKS_PER_CONTAINER)
        .forEach(number -> assertThat(call(new DataCall.Lock("l" + number)).refusal()).isNull());

    assertThat(call(new DataCall.Lock("more")).refusal()).contains("at most 10000 locks");
    call(new DataCall.Unlock("l0", 1));
    assertThat(call(new DataCall.Lock("more")).refusal()).isNull();
  }

  private void start(int featureLevel) {
    SchedulerPlugins plugins = new SchedulerPlugins(EngineHarness.BY_PRIORITY);
    EngineHarness cluster = new EngineHarness(plugins, limits(), featureLevel);
    cluster.join(node("a", 8));
    web = cluster.addInstance(cluster.deploy(OWNER, services("web", "v1", 1, null), null).id(), 0);
    state = ClusterState.restore(cluster.state().snapshot());
    engine = new Engine(state, 2, plugins, limits());
    engine.join(
        node("a", 8),
        state.node("a").containers().stream().<NodeEvent>map(NodeEvent.Preparing::new).toList(),
        0);
  }

  private void login(int count) {
    IntStream.range(0, count).forEach(number -> assertThat(put(number).refusal()).isNull());
  }

  private List<Blob> keys() {
    List<Blob> keys = new ArrayList<>();
    Blob after = null;
    do {
      DataAnswer page = call(new DataCall.Entries(MAP, new DataCall.Page(after, true)));
      assertThat(page.values()).hasSizeLessThan(1000);
      keys.addAll(page.values());
      after = page.applied() ? null : keys.remove(keys.size() - 1);
    } while (after != null);
    return keys;
  }

  private long sharedBytes() {
    return state.accounts().of("owner").sharedDataBytes();
  }

  private DataAnswer put(int session) {
    return call(write(session, DataCall.Condition.ALWAYS));
  }

  private DataAnswer call(DataCall call) {
    calls++;
    NodeEvent called = new NodeEvent.DataCalled(web, new DataRequest(calls, calls, call));
    Decision<Boolean> decision = engine.onNodeEvents("a", List.of(called), nowMillis);
    journaled = decision.entries();
    return ((NodeOrder.DataAnswered) ((Effect.SendOrder) decision.effects().get(0)).order())
        .answer();
  }

  private static DataCall write(int session, DataCall.Condition condition) {
    return new DataCall.Write(MAP, id(session), SESSION, TTL_MILLIS, condition, null);
  }

  private static Blob id(int session) {
    return new Blob(ByteBuffer.allocate(33).put((byte) 1).put(digitsOf(session)).array());
  }

  /** Seven digits, so that the keys sort as their numbers do. */
  private static byte[] digitsOf(int session) {
    return Integer.toString(1_000_000 + session).getBytes(UTF_8);
  }

  private static EngineLimits limits() {
    return EngineHarness.limits(StateLimits.forHeap(512 * Sizes.MIB));
  }
}
