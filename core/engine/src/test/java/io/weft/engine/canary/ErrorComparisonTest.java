package io.weft.engine.canary;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.weft.engine.canary.ErrorComparison.Sample;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random traffic, in rounds of two seconds. */
class ErrorComparisonTest {
  private static final long SEED = Long.getLong("seed", 0);
  private static final double QUARTER = 0.25;

  private final SplittableRandom random = new SplittableRandom(SEED);
  private ErrorComparison comparison = new ErrorComparison(Sample.NONE);
  private Sample totals = Sample.NONE;

  @BeforeAll
  static void printSeed() {
    System.out.println("ErrorComparisonTest -Dseed=" + SEED);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 0.001, 0.01, 0.05, 0.3})
  void equalVersionsAreNotReverted(double rate) {
    for (double share : List.of(0.05, QUARTER, 0.5, 0.75)) {
      assertThat(run(20_000, 2, share, round -> rate, round -> rate)).isEmpty();
      assertThat(run(4000, 100, share, round -> rate, round -> rate)).isEmpty();
    }
  }

  @Test
  void burstsThatHitBothAreNoEvidenceThoughTheCanarysShareRisesInThem() {
    for (int burst = 0; burst < 200; burst++) {
      assertThat(run(20, 200, 0.05, round -> 0.001, round -> 0.001)).isEmpty();
      assertThat(run(1 + burst % 10, 200, 0.75, round -> 0.6, round -> 0.6)).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(doubles = {-0.5, 0.5})
  void norAreBurstsThatOneVersionReportsASecondLate(double lagRounds) {
    // Each outage builds up over ten seconds, and ends over ten more.
    DoubleUnaryOperator rate = round -> Math.max(0, 1 - Math.abs(round % 20 - 10) / 5);

    assertThat(
            run(
                200,
                5000,
                QUARTER,
                round -> rate.applyAsDouble(round + lagRounds),
                rate::applyAsDouble))
        .isEmpty();
  }

  /** The manual's table has these figures. */
  @ParameterizedTest
  @CsvSource({"1, 0, 400", "0.2, 0, 500", "0.2, 0.01, 600", "0.05, 0, 1600", "0.2, 0.1, 2800"})
  void aWorseCanaryIsRevertedSoon(double canary, double stable, int typicalRequests) {
    long[] requests =
        IntStream.range(0, 101)
            .mapToLong(
                trial -> {
                  comparison = new ErrorComparison(Sample.NONE);
                  totals = Sample.NONE;
                  assertThat(run(1000, 100, QUARTER, round -> canary, round -> stable)).isPresent();
                  return totals.canary().requests() + totals.stable().requests();
                })
            .sorted()
            .toArray();

    assertThat(requests[50]).as("the median").isCloseTo(typicalRequests, withinPercentage(20));
    assertThat(requests[100]).as("the most").isLessThanOrEqualTo(3L * typicalRequests);
  }

  @Test
  void lightTrafficOnlyTakesLonger() {
    assertThat(run(10, 1, 0.5, round -> 1, round -> 0)).as("too few requests").isEmpty();
    assertThat(run(200, 1, 0.5, round -> 1, round -> 0)).isPresent();
  }

  @Test
  void withoutRequestsToTheStableVersionThereIsNothingToCompare() {
    assertThat(run(100, 100, 1, round -> 1, round -> 0)).isEmpty();
  }

  @Test
  void aCanaryThatTurnsBadAfterADayIsRevertedAsSoonAndByItsRecentFigures() {
    assertThat(run(43_200, 100, QUARTER, round -> 0.01, round -> 0.01)).isEmpty();

    Sample evidence = run(12, 100, QUARTER, round -> 0.2, round -> 0.01).orElseThrow();

    assertThat(evidence.canary().requests()).isLessThan(1000);
  }

  @Test
  void oneStrayErrorLongAgoDoesNotDiluteTheFigures() {
    assertThat(run(1, 4, 0.9, round -> 1, round -> 0)).isEmpty();
    assertThat(run(5000, 100, QUARTER, round -> 0, round -> 0)).isEmpty();

    assertThat(run(4, 100, QUARTER, round -> 1, round -> 0).orElseThrow().canary().rate()).isOne();
  }

  @Test
  void aCanaryThatFailsEverythingNowAndThenIsReverted() {
    assertThat(run(20, 10_000, QUARTER, round -> round % 5 == 0 ? 1 : 0, round -> 0)).isPresent();
  }

  @Test
  void aTinyDifferenceIsLeftAloneAndHidesNoLaterLargeOne() {
    assertThat(run(300, 10_000, QUARTER, round -> 0.003, round -> 0)).isEmpty();
    assertThat(run(4, 10_000, QUARTER, round -> 0.2, round -> 0)).isPresent();
  }

  /** Sends requests until there is a verdict. The rates of errors are given for each round. */
  private Optional<Sample> run(
      int rounds,
      int requestsPerRound,
      double canaryShare,
      IntToDoubleFunction canaryRate,
      IntToDoubleFunction stableRate) {
    return IntStream.range(0, rounds)
        .mapToObj(
            round -> {
              int toCanary = draw(requestsPerRound, canaryShare);
              int toStable = requestsPerRound - toCanary;
              totals =
                  totals.plus(
                      new Sample(
                          new ErrorCount(toCanary, draw(toCanary, canaryRate.applyAsDouble(round))),
                          new ErrorCount(
                              toStable, draw(toStable, stableRate.applyAsDouble(round)))));
              return comparison.endRound(totals);
            })
        .filter(Optional::isPresent)
        .findFirst()
        .orElse(Optional.empty());
  }

  private int draw(int trials, double chance) {
    int hits = 0;
    for (int trial = 0; trial < trials; trial++) {
      hits += random.nextDouble() < chance ? 1 : 0;
    }
    return hits;
  }
}
