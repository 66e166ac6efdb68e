package io.weft.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Placement;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.master.MasterCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PreemptionTest {
  private static final String EIGHTY_TWENTY =
      "preemption: {grace: 2s}\nqueues: {large: {guarantee: 80%}, small: {guarantee: 20%}}\n";

  @ParameterizedTest
  @ValueSource(strings = {"fair", "capacity"})
  void aGuaranteeIsMetWhenTheGraceIsOverAndNothingMovesAfterwards(String scheduler) {
    Tenants tenants = new Tenants(EIGHTY_TWENTY + "scheduler: " + scheduler).nodes(2, 5);
    AppId small = tenants.run("small", 100, 1);
    AppId large = tenants.run("large", 100, 1);

    tenants.elapse(1900);
    assertThat(tenants.held(small)).isEqualTo(10);
    assertThat(tenants.notices)
        .singleElement()
        .satisfies(notice -> assertThat(notice.containers()).hasSize(8));
    assertThat(tenants.why(large)).startsWith("preempting: ").contains("giving back room for 8");

    tenants.elapse(300);
    assertThat(tenants.held(large)).isEqualTo(8);
    tenants.elapse(10_000);
    assertThat(tenants.preempted(small))
        .extracting(Container::id)
        .isEqualTo(tenants.notices.get(0).containers());
    assertThat(tenants.preempted(large)).isEmpty();
  }

  @Test
  void theNewestGoUnlessTheMasterGivesBackOthers() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(1, 5);
    AppId small = tenants.run("small", 5, 1);
    List<Container> before = tenants.cluster.liveTasks(small);
    AppId large = tenants.run("large", 1, 1);
    tenants.elapse(200);
    assertThat(tenants.notices.get(0).containers()).containsExactly(before.get(4).id());

    tenants.cluster.call(
        tenants.cluster.master(small), new MasterCall.GiveBack(before.get(0).id()));
    tenants.elapse(5000);

    assertThat(tenants.preempted(small))
        .extracting(Container::id)
        .containsExactly(before.get(0).id());
    assertThat(tenants.held(large)).isOne();
  }

  @Test
  void aVictimIsSparedWhenRoomTurnsUpElsewhere() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(1, 5);
    AppId small = tenants.run("small", 5, 1);
    AppId large = tenants.run("large", 2, 1);
    tenants.elapse(1000);
    assertThat(tenants.notices).isNotEmpty();

    tenants.nodes(1, 2).elapse(5000);

    assertThat(tenants.held(large)).isEqualTo(2);
    assertThat(tenants.held(small)).isEqualTo(5);
  }

  @Test
  void onlyWhatMakesTheAskFitIsTaken() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(3, 4);
    AppId small = tenants.run("small", 100, 1);
    AppId large = tenants.run("large", 1, 3);
    tenants.elapse(5000);

    assertThat(tenants.preempted(small))
        .hasSize(3)
        .extracting(Container::node)
        .containsOnly(tenants.nodesOf(large).get(0));
  }

  @Test
  void nothingIsTakenForAnAskThatWouldStillNotFit() {
    Tenants tenants =
        new Tenants("queues: {a: {guarantee: 50%}, b: {}, safe: {preemptible: false}}").nodes(2, 4);
    tenants.run("safe", 4, 1);
    AppId b = tenants.run("b", 4, 1);
    tenants.run("a", 1, 3);
    tenants.elapse(12_000);

    assertThat(tenants.notices).isEmpty();
    assertThat(tenants.held(b)).isEqualTo(4);
  }

  @Test
  void mastersGoLast() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(1, 5);
    AppId older = tenants.run("small", 4, 1);
    AppId newer = tenants.submit("bob", "small", 0, new MasterSpec("custom", Scenario.gib(1)));
    ContainerId master = tenants.cluster.master(newer);
    tenants.run("large", 4, 1);
    tenants.elapse(3000);

    assertThat(tenants.preempted(older)).hasSize(4);
    assertThat(tenants.cluster.master(newer)).isEqualTo(master);
  }

  @Test
  void aGangGetsAllOfItsRoomAtOnce() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(2, 5);
    AppId small = tenants.run("small", 100, 1);
    AppId gang = tenants.ask(tenants.submit("large"), 3, 2, Placement.ANYWHERE.withGang(true));
    tenants.elapse(2300);

    assertThat(tenants.held(gang)).isEqualTo(3);
    assertThat(tenants.preempted(small)).hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoneUserIsNotHeldToThePartThatEachOfManyWouldGet(boolean gang) {
    Tenants tenants =
        new Tenants(EIGHTY_TWENTY.replace("80%", "80%, userMinimum: 25%") + "scheduler: capacity")
            .nodes(2, 5);
    tenants.run("small", 100, 1);
    AppId large = tenants.ask(tenants.submit("large"), 8, 1, Placement.ANYWHERE.withGang(gang));
    tenants.elapse(2300);

    assertThat(tenants.held(large)).isEqualTo(8);
  }

  @Test
  void theFairShareTimeoutPreemptsUpToItsThreshold() {
    Tenants tenants =
        new Tenants(
                "preemption: {grace: 0s, fairShareTimeout: 3s, fairShareThreshold: 60%}\nqueues: {a: {}, b: {}}")
            .nodes(1, 10);
    tenants.run("a", 100, 1);
    AppId late = tenants.run("b", 100, 1);

    tenants.elapse(2900);
    assertThat(tenants.held(late)).isZero();
    tenants.elapse(10_000);
    assertThat(tenants.held(late)).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({"true, 4", "false, 0"})
  void hadoopsFilePreemptsOnlyIfItsSiteSaysSo(boolean enabled, int gained) {
    Tenants tenants = new Tenants("scheduler: fair").nodes(1, 10);
    String file =
        """
        <allocations>
          <queue name="a"/>
          <queue name="b">
            <minResources>4096 mb, 0 vcores</minResources>
            <minSharePreemptionTimeout>2</minSharePreemptionTimeout>
          </queue>
        </allocations>""";
    String site =
        """
        <configuration>
          <property><name>yarn.scheduler.fair.preemption</name><value>%s</value></property>
          <property><name>yarn.scheduler.fair.waitTimeBeforeKill</name><value>1000</value></property>
        </configuration>"""
            .formatted(enabled);
    tenants.cluster.step(
        it ->
            it.applyQueues(
                Tenants.ADMIN, new QueueText("fair.xml", file, "site.xml", site).parse(), 0));
    tenants.run("a", 100, 1);
    AppId late = tenants.run("b", 100, 1);

    tenants.elapse(2900);
    assertThat(tenants.held(late)).isZero();
    tenants.elapse(5000);
    assertThat(tenants.held(late)).isEqualTo(gained);
  }

  @Test
  void aTakeoverRestartsTheGrace() {
    Tenants tenants = new Tenants(EIGHTY_TWENTY).nodes(2, 5);
    AppId small = tenants.run("small", 100, 1);
    AppId large = tenants.run("large", 100, 1);
    tenants.elapse(1500);

    tenants.takeOver();
    tenants.elapse(1500);
    assertThat(tenants.held(small)).isEqualTo(10);
    tenants.elapse(1000);
    assertThat(tenants.held(large)).isEqualTo(8);
  }

  static LongStream seeds() {
    return Seeds.of(PreemptionTest.class, 40);
  }

  /** Each app asks for far more than fits, so a preempted app wants its room back. */
  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void preemptionNeverOscillates(long seed) {
    Random random = new Random(seed * 7919);
    int percent = random.nextInt(60);
    Tenants tenants =
        new Tenants(
            """
        scheduler: %s
        preemption: {grace: 0s, fairShareTimeout: 0s, fairShareThreshold: 1}
        queues:
          a: {guarantee: %d%%}
          b: {guarantee: %d%%, queues: {x: {weight: 3}, y: {}}}
          c: {weight: 2}
        """
                .formatted(
                    random.nextBoolean() ? "fair" : "capacity",
                    percent,
                    random.nextInt(100 - percent)));
    random.ints(3, 4, 9).forEach(size -> tenants.nodes(1, size));
    List<AppId> apps = new ArrayList<>();
    for (int app = 0; app < 6; app++) {
      apps.add(
          tenants.run(
              List.of("a", "b.x", "b.y", "c").get(random.nextInt(4)), 1000, 1 + random.nextInt(4)));
      tenants.elapse(300);
    }
    tenants.elapse(3000);

    assertThat(tenants.cluster.during(() -> tenants.elapse(3000))).isEmpty();
    assertThat(apps).anyMatch(app -> tenants.held(app) > 0);
  }
}
