package io.weft.engine.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Placement;
import io.weft.engine.ClusterDriver;
import io.weft.engine.EngineHarness;
import io.weft.engine.Seeds;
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
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY + "scheduler: " + scheduler).nodes(2, 5);
    AppId small = driver.run("small", 100, 1);
    AppId large = driver.run("large", 100, 1);

    driver.elapse(1900);
    assertThat(driver.held(small)).isEqualTo(10);
    assertThat(driver.notices)
        .singleElement()
        .satisfies(notice -> assertThat(notice.containers()).hasSize(8));
    assertThat(driver.why(large)).startsWith("preempting: ").contains("giving back room for 8");

    driver.elapse(300);
    assertThat(driver.held(large)).isEqualTo(8);
    driver.elapse(10_000);
    assertThat(driver.preempted(small))
        .extracting(Container::id)
        .isEqualTo(driver.notices.get(0).containers());
    assertThat(driver.preempted(large)).isEmpty();
  }

  @Test
  void theNewestGoUnlessTheMasterGivesBackOthers() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(1, 5);
    AppId small = driver.run("small", 5, 1);
    List<Container> before = driver.cluster.liveTasks(small);
    AppId large = driver.run("large", 1, 1);
    driver.elapse(200);
    assertThat(driver.notices.get(0).containers()).containsExactly(before.get(4).id());

    driver.cluster.call(driver.cluster.master(small), new MasterCall.GiveBack(before.get(0).id()));
    driver.elapse(5000);

    assertThat(driver.preempted(small))
        .extracting(Container::id)
        .containsExactly(before.get(0).id());
    assertThat(driver.held(large)).isOne();
  }

  @Test
  void aVictimIsSparedWhenRoomTurnsUpElsewhere() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(1, 5);
    AppId small = driver.run("small", 5, 1);
    AppId large = driver.run("large", 2, 1);
    driver.elapse(1000);
    assertThat(driver.notices).isNotEmpty();

    driver.nodes(1, 2).elapse(5000);

    assertThat(driver.held(large)).isEqualTo(2);
    assertThat(driver.held(small)).isEqualTo(5);
  }

  @Test
  void onlyWhatMakesTheAskFitIsTaken() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(3, 4);
    AppId small = driver.run("small", 100, 1);
    AppId large = driver.run("large", 1, 3);
    driver.elapse(5000);

    assertThat(driver.preempted(small))
        .hasSize(3)
        .extracting(Container::node)
        .containsOnly(driver.nodesOf(large).get(0));
  }

  @Test
  void nothingIsTakenForAnAskThatWouldStillNotFit() {
    ClusterDriver driver =
        new ClusterDriver("queues: {a: {guarantee: 50%}, b: {}, safe: {preemptible: false}}")
            .nodes(2, 4);
    driver.run("safe", 4, 1);
    AppId b = driver.run("b", 4, 1);
    driver.run("a", 1, 3);
    driver.elapse(12_000);

    assertThat(driver.notices).isEmpty();
    assertThat(driver.held(b)).isEqualTo(4);
  }

  @Test
  void mastersGoLast() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(1, 5);
    AppId older = driver.run("small", 4, 1);
    AppId newer = driver.submit("bob", "small", 0, new MasterSpec("custom", EngineHarness.gib(1)));
    ContainerId master = driver.cluster.master(newer);
    driver.run("large", 4, 1);
    driver.elapse(3000);

    assertThat(driver.preempted(older)).hasSize(4);
    assertThat(driver.cluster.master(newer)).isEqualTo(master);
  }

  @Test
  void aGangGetsAllOfItsRoomAtOnce() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(2, 5);
    AppId small = driver.run("small", 100, 1);
    AppId gang = driver.ask(driver.submit("large"), 3, 2, Placement.ANYWHERE.withGang(true));
    driver.elapse(2300);

    assertThat(driver.held(gang)).isEqualTo(3);
    assertThat(driver.preempted(small)).hasSize(6);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLoneUserIsNotHeldToThePartThatEachOfManyWouldGet(boolean gang) {
    ClusterDriver driver =
        new ClusterDriver(
                EIGHTY_TWENTY.replace("80%", "80%, userMinimum: 25%") + "scheduler: capacity")
            .nodes(2, 5);
    driver.run("small", 100, 1);
    AppId large = driver.ask(driver.submit("large"), 8, 1, Placement.ANYWHERE.withGang(gang));
    driver.elapse(2300);

    assertThat(driver.held(large)).isEqualTo(8);
  }

  @Test
  void theFairShareTimeoutPreemptsUpToItsThreshold() {
    ClusterDriver driver =
        new ClusterDriver(
                "preemption: {grace: 0s, fairShareTimeout: 3s, fairShareThreshold: 60%}\nqueues: {a: {}, b: {}}")
            .nodes(1, 10);
    driver.run("a", 100, 1);
    AppId late = driver.run("b", 100, 1);

    driver.elapse(2900);
    assertThat(driver.held(late)).isZero();
    driver.elapse(10_000);
    assertThat(driver.held(late)).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({"true, 4", "false, 0"})
  void hadoopsFilePreemptsOnlyIfItsSiteSaysSo(boolean enabled, int gained) {
    ClusterDriver driver = new ClusterDriver("scheduler: fair").nodes(1, 10);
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
    driver.cluster.step(
        it ->
            it.applyQueues(
                ClusterDriver.ADMIN, new QueueText("fair.xml", file, "site.xml", site).parse(), 0));
    driver.run("a", 100, 1);
    AppId late = driver.run("b", 100, 1);

    driver.elapse(2900);
    assertThat(driver.held(late)).isZero();
    driver.elapse(5000);
    assertThat(driver.held(late)).isEqualTo(gained);
  }

  @Test
  void aTakeoverRestartsTheGrace() {
    ClusterDriver driver = new ClusterDriver(EIGHTY_TWENTY).nodes(2, 5);
    AppId small = driver.run("small", 100, 1);
    AppId large = driver.run("large", 100, 1);
    driver.elapse(1500);

    driver.takeOver();
    driver.elapse(1500);
    assertThat(driver.held(small)).isEqualTo(10);
    driver.elapse(1000);
    assertThat(driver.held(large)).isEqualTo(8);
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
    ClusterDriver driver =
        new ClusterDriver(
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
    random.ints(3, 4, 9).forEach(size -> driver.nodes(1, size));
    List<AppId> apps = new ArrayList<>();
    for (int app = 0; app < 6; app++) {
      apps.add(
          driver.run(
              List.of("a", "b.x", "b.y", "c").get(random.nextInt(4)), 1000, 1 + random.nextInt(4)));
      driver.elapse(300);
    }
    driver.elapse(3000);

    assertThat(driver.cluster.during(() -> driver.elapse(3000))).isEmpty();
    assertThat(apps).anyMatch(app -> driver.held(app) > 0);
  }
}
