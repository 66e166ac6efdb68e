package io.weft.engine.autoscale;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Autoscale;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ScalingPolicyTest {
  private static final Autoscale BY_REQUESTS =
      Autoscale.byRequests(0, 20, 10).withIdle(Duration.ofSeconds(60));
  private static final Autoscale BY_CPU =
      Autoscale.byCpu(1, 20, 50).withIdle(Duration.ofSeconds(60));

  private final ScalingPolicy policy = new ScalingPolicy();
  private final List<String> steps = new ArrayList<>();
  private final List<String> reasons = new ArrayList<>();
  private Autoscale rules = BY_REQUESTS;
  private int count = 1;
  private int second;
  private boolean maySleep = true;

  @Test
  void theCountRisesWithinSecondsAndByBoundedSteps() {
    run(20, () -> requests(150));

    assertThat(steps).containsExactly("3s: 3", "6s: 6", "9s: 12", "12s: 15");
    assertThat(reasons.get(0))
        .isEqualTo("it had 150 in flight, and the target is 10 requests for each instance");
  }

  @Test
  void instancesThatAreNotReadyAllowNoFurtherStep() {
    run(100, () -> new ServiceLoad(5000, 0, 1, 0, true, true));

    assertThat(steps).containsExactly("3s: 3");
  }

  @Test
  void whatPilesUpWhileInstancesStartAddsNoMore() {
    count = 4;
    run(3, () -> requests(70));
    run(10, () -> new ServiceLoad(500, 0, 6, 0, true, true));
    List.of(250, 100, 70, 70, 70).forEach(draining -> run(1, () -> requests(draining)));

    assertThat(steps).containsExactly("3s: 7");
  }

  @Test
  void anInstanceThatNeverComesHoldsTheNextRiseUpOnlyForAWhile() {
    count = 4;
    run(3, () -> requests(50));
    run(40, () -> new ServiceLoad(80, 0, 4, 0, true, true));

    assertThat(steps).containsExactly("3s: 5", "35s: 8");
  }

  @Test
  void requestsThatWaitForTheFirstInstanceAddNone() {
    run(30, () -> new ServiceLoad(500, 0, 0, 0, true, true));
    run(30, () -> requests(3));

    assertThat(steps).isEmpty();
  }

  @Test
  void aSpikeOfTwoSecondsAndALoadJustOverTheTargetTakeNoStep() {
    run(10, () -> requests(5));
    run(2, () -> requests(200));
    run(10, () -> requests(5));
    run(100, () -> requests(10.9));

    assertThat(steps).isEmpty();
  }

  @Test
  void theCountFallsToWhatTheLastIdleTimeHasNeededAndThenToZero() {
    run(10, () -> requests(40));
    run(30, () -> requests(15));
    run(100, () -> requests(0));

    assertThat(steps).containsExactly("3s: 3", "6s: 4", "72s: 2", "100s: 0");
    assertThat(reasons.subList(2, 4))
        .containsExactly(
            "at its busiest in the last 1m, it had 15 in flight, and the target is 10 requests for each instance",
            "it was idle for 1m");
  }

  @Test
  void oneQuickRequestAMinuteKeepsAServiceAwake() {
    run(1000, () -> new ServiceLoad(0, 0, 1, 0, second % 59 == 0, true));

    assertThat(steps).isEmpty();
  }

  @Test
  void theCountNeverFallsBelowMin() {
    rules = Autoscale.byRequests(2, 20, 10).withIdle(Duration.ofSeconds(60));
    count = 6;
    run(200, () -> requests(0));

    assertThat(steps).containsExactly("62s: 2");
  }

  @Test
  void theTimeWithoutFiguresDoesNotCount() {
    count = 4;
    run(30, () -> requests(0));
    run(1000, () -> new ServiceLoad(0, 0, count, 0, false, false));
    assertThat(steps).isEmpty();

    run(40, () -> requests(0));
    assertThat(steps).containsExactly("1061s: 0");
  }

  @Test
  void figuresThatAreIncompleteAndStillTooHighRaiseTheCount() {
    run(5, () -> new ServiceLoad(30, 0, count, 0, true, false));

    assertThat(count).isEqualTo(3);
  }

  @Test
  void aCountThatTheOwnerHasSetStaysForTheIdleTime() {
    run(100, () -> requests(5));
    count = 7;
    run(100, () -> requests(5));

    assertThat(steps).containsExactly("162s: 1");
  }

  @Test
  void aVersionOnTrialKeepsOneInstanceAndIsIdleOnlyFromItsAcceptance() {
    count = 3;
    maySleep = false;
    run(200, () -> requests(0));
    maySleep = true;
    run(100, () -> requests(0));

    assertThat(steps).containsExactly("62s: 1", "260s: 0");
  }

  @Test
  void cpuIsMeasuredAgainstTheInstancesOwnCpus() {
    rules = BY_CPU;
    count = 2;
    run(10, () -> new ServiceLoad(0, 3600, count, count - 2, false, true));

    assertThat(steps).containsExactly("3s: 4");
    assertThat(reasons)
        .containsExactly("its instances used 90% of their cpus, and the target is 50%");
  }

  @Test
  void instancesThatWarmUpAreKept() {
    rules = BY_CPU;
    count = 4;
    run(200, () -> new ServiceLoad(0, 100, count, count - 1, false, true));

    assertThat(steps).isEmpty();
  }

  @Test
  void withBothRulesTheHigherDemandWinsAndBusyCpusAreNotIdle() {
    rules = new Autoscale(0, 20, 10, 50, Duration.ofSeconds(60));
    run(10, () -> new ServiceLoad(30, 1900, count, 0, true, true));
    run(200, () -> new ServiceLoad(0, 1900, count, 0, false, true));

    assertThat(steps).containsExactly("3s: 3", "72s: 2");
  }

  @Test
  void aNoisyLoadAtAnyLevelDoesNotMakeTheCountFlap() {
    long seed = Long.getLong("seed", 0);
    System.out.println("ScalingPolicyTest -Dseed=" + seed);
    Random random = new Random(seed);
    rules = Autoscale.byRequests(1, 20, 10);
    for (double level = 5; level < 150; level += 7.5) {
      double mean = level;
      DoubleSupplier noisy = () -> mean * (1 + 0.1 * random.nextGaussian());
      run(600, () -> requests(noisy.getAsDouble()));
      steps.clear();
      run(3600, () -> requests(noisy.getAsDouble()));

      assertThat(steps).as("the steps of an hour at " + level).hasSizeLessThanOrEqualTo(2);
    }
  }

  private ServiceLoad requests(double inFlight) {
    return new ServiceLoad(inFlight, 0, count, 0, inFlight > 0, true);
  }

  private void run(int seconds, Supplier<ServiceLoad> load) {
    Launch launch =
        Launch.of("serve")
            .withServing(
                new Serving(
                    List.of("http"), null, Duration.ofSeconds(5), Duration.ofSeconds(5), false));
    ServiceSpec service =
        ServiceSpec.of("web", Resources.of(Sizes.GIB, 2), launch).withAutoscale(rules);
    for (int left = seconds; left > 0; left--) {
      second++;
      policy
          .next(service.withInstances(count), load.get(), maySleep, 1000)
          .ifPresent(
              step -> {
                count = step.instances();
                steps.add(second + "s: " + count);
                reasons.add(step.reason());
              });
    }
  }
}
