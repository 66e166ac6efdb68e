package io.weft.engine.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Placement;
import io.weft.api.Placement.Spread;
import io.weft.engine.ClusterDriver;
import io.weft.engine.state.MasterSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Preferences, labels, spread, gangs and reservations, under every plugin. */
@ParameterizedClass
@ValueSource(strings = {"fifo", "fair", "capacity"})
class NodeSelectionTest {
  private static final Placement GANG = Placement.ANYWHERE.withGang(true);

  private final ClusterDriver driver;

  NodeSelectionTest(String scheduler) {
    driver = new ClusterDriver("scheduler: " + scheduler);
  }

  @Test
  void aPreferenceWidensToTheRackAndThenToAnyNode() {
    driver.node(1, "east").node(1, "east").node(8, "west");
    AppId app =
        ask(
            3,
            1,
            new Placement(List.of("n1"), List.of(), List.of(), Spread.NONE, false, List.of()));

    driver.elapse(900);
    assertThat(driver.nodesOf(app)).containsExactly("n1");
    assertThat(driver.why(app))
        .isEqualTo(
            "locality: t waits for 2 containers of 1 GiB, 1 cpu, because it holds out for n1 for up to 1s100ms more");
    driver.elapse(1000);
    assertThat(driver.nodesOf(app)).containsExactly("n1", "n2");
    driver.elapse(200);
    assertThat(driver.nodesOf(app)).containsExactly("n1", "n2", "n3");
  }

  @Test
  void aLabelIsNeverGivenUp() {
    driver.node(8, "rack").node(2, "rack", "ssd");
    AppId app = ask(3, 1, Placement.ANYWHERE.withLabels("ssd"));
    driver.elapse(5000);

    assertThat(driver.nodesOf(app)).containsExactly("n2", "n2");
    assertThat(driver.why(app)).startsWith("no-room: ").contains("n2, has only 0 B");
  }

  @ParameterizedTest
  @CsvSource({"EVEN, n1 n1 n2 n3", "ONE_PER_NODE, n1 n2 n3", "ONE_PER_RACK, n1 n3"})
  void likeContainersKeepApart(Spread spread, String nodes) {
    driver.node(64, "east").node(2, "east").node(1, "west");
    AppId app = ask(4, 1, Placement.ANYWHERE.withSpread(spread));

    assertThat(driver.nodesOf(app)).hasSize(nodes.split(" ").length).contains("n3");
    assertThat(driver.why(app))
        .matches(
            spread == Spread.EVEN ? "" : "spread: .*" + spread + ", which rules out all 3 nodes.*");
  }

  /** Eight slots, two gangs of six, and a steady stream of one-slot jobs. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 8})
  void gangsStartWholeAndInTurnWhileSmallJobsFillTheGaps(int nodes) {
    driver.nodes(nodes, 8 / nodes);
    List<AppId> small = new ArrayList<>();
    IntStream.range(0, 8).forEach(n -> small.add(ask(1, 1, Placement.ANYWHERE)));
    List<AppId> gangs = List.of(ask(6, 1, GANG), ask(6, 1, GANG));
    List<AppId> started = new ArrayList<>();

    for (int turn = 0; turn < 40 && started.size() < 2; turn++) {
      IntStream.range(0, 2).forEach(n -> small.add(ask(1, 1, Placement.ANYWHERE)));
      small.stream()
          .filter(app -> driver.held(app) > 0)
          .findFirst()
          .ifPresent(driver::finishOldest);
      driver.elapse(300);
      for (AppId gang : gangs) {
        assertThat(driver.held(gang)).isIn(0, 6);
        if (driver.held(gang) == 6) {
          started.add(gang);
          assertThat(small.stream().mapToInt(driver::held).sum()).isEqualTo(2);
          IntStream.range(0, 6).forEach(n -> driver.finishOldest(gang));
          break;
        }
      }
    }

    assertThat(started).isEqualTo(gangs);
  }

  @Test
  void aGangThatCouldNeverStartIsRefused() {
    driver.nodes(2, 3);
    assertThat(driver.cluster.during(() -> ask(3, 2, GANG)))
        .contains("is a gang of 3, and the whole cluster has room for only 2");
  }

  @Test
  void aLargeAskIsNotStarvedBySmallOnes() {
    driver.nodes(1, 4);
    AppId large = driver.submit(null);
    AppId small = ask(1000, 1, Placement.ANYWHERE);
    driver.ask(large, 1, 4, Placement.ANYWHERE);

    churn(small, 3);
    assertThat(driver.why(large)).startsWith("reserving: ").contains("collecting room on n1");
    assertThat(driver.why(small)).startsWith("reserved: ").endsWith("is kept for " + large);
    churn(small, driver.held(small));

    assertThat(driver.held(large)).isOne();
  }

  @Test
  void aHigherPriorityTakesOverAReservation() {
    driver.nodes(1, 4);
    AppId large = driver.submit(null);
    AppId small = ask(1000, 1, Placement.ANYWHERE);
    driver.ask(large, 1, 4, Placement.ANYWHERE);
    churn(small, 3);

    AppId urgent =
        driver.ask(driver.submit("ann", null, 9, MasterSpec.BATCH), 1, 4, Placement.ANYWHERE);
    churn(small, driver.held(small));

    assertThat(driver.held(urgent)).isOne();
    driver.finishOldest(urgent);
    assertThat(driver.held(large)).isOne();
  }

  private AppId ask(int count, long gibibytes, Placement placement) {
    return driver.ask(driver.submit(null), count, gibibytes, placement);
  }

  private void churn(AppId app, int exits) {
    for (int exit = 0; exit < exits; exit++) {
      driver.elapse(1000);
      driver.finishOldest(app);
    }
  }
}
