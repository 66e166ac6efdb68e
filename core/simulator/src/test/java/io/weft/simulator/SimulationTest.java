package io.weft.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.scheduler.capacity.CapacityPlugin;
import io.weft.scheduler.fair.FairPlugin;
import io.weft.scheduler.fifo.FifoPlugin;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs the simulator. {@code -Dseeds=N} runs more seeds, and {@code -Dseed=N} replays one and
 * prints its story.
 */
class SimulationTest {
  private static final String QUEUES =
      """
  queues:
    large: {guarantee: 70%}
    small: {guarantee: 30%}
  preemption: {grace: 500ms}
  """;

  /** The simulations without a flaw, which take the seeds in turn. */
  private static final List<Simulation> SOUND =
      List.of(
          new Simulation(new FifoPlugin(), "scheduler: fifo"),
          new Simulation(new FairPlugin(), QUEUES),
          new Simulation(new CapacityPlugin(), QUEUES));

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void thePromisesHold() {
    Long chosen = Long.getLong("seed");
    long count = Long.getLong("seeds", System.getenv("CI") == null ? 60 : 100);
    System.out.println("SimulationTest -Dseed=" + (chosen == null ? "0.." + (count - 1) : chosen));
    if (chosen != null) {
      run(chosen).story().forEach(System.out::println);
    }
    assertThat(
            violations(
                    SimulationTest::run,
                    chosen == null ? LongStream.range(0, count) : LongStream.of(chosen))
                .toList())
        .isEmpty();
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(run(1)).isEqualTo(run(1)).isNotEqualTo(run(4));
  }

  @Test
  void runsWithQueuesPreempt() {
    assertThat(
            LongStream.range(0, 30)
                .mapToObj(SimulationTest::run)
                .flatMap(result -> result.story().stream())
                .anyMatch(line -> line.contains("preempted")))
        .isTrue();
  }

  @Test
  void runsDeliverEveryKindOfAlert() {
    Set<String> missing =
        new HashSet<>(List.of("failed", "killed", "crashing", "reverted", "node-lost"));
    for (int seed = 0; seed < 60 && !missing.isEmpty(); seed++) {
      String story = String.join("\n", run(seed).story());
      missing.removeIf(event -> story.contains("the alert '" + event));
    }
    assertThat(missing).isEmpty();
  }

  @Test
  void runsGrowAndShrinkTheGroup() {
    assertThat(
            LongStream.range(0, 60)
                .mapToObj(seed -> String.join("\n", run(seed).story()))
                .anyMatch(
                    story -> story.contains("the group grows") && story.contains("is removed")))
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "NO_FSYNC, ' 1: .*'",
    "NO_FENCING, ' 1: .*'",
    "NO_SENTINEL, ' 7: .* exited with code 0, and did not run to its own end'",
    "NO_SENTINEL, ' 7: .* exited with code 143, and did not run to its own end'",
    "NO_WRITER_CHECK, ' 8: .* both write to .*'",
    "NO_FOLDER_CHECK, ' 9: .* without the data of .*'",
    "NO_REQUEST_DRAIN, ' 10: .* still sent to it'",
    "NO_REQUEST_COUNT, ' 11: .* was put to sleep .*'",
    "NO_CANARY, ' 12: .* is not promoted'",
    "NO_ANSWER_CHECK, ' 13: .* was never delivered'",
    "NO_BOOT_ID, ' 7: .* without the whole of its outputs'"
  })
  void withoutASafeguardAPromiseIsBroken(Flaw flaw, String violation) {
    assertThat(
            violations(
                    new Simulation(
                            new FifoPlugin(),
                            "scheduler: fifo",
                            Simulation.builtInMasters(),
                            Set.of(flaw),
                            Script.RANDOM)
                        ::run,
                    LongStream.range(0, 200))
                .anyMatch(Pattern.compile(violation).asPredicate()))
        .isTrue();
  }

  private static Simulation.Result run(long seed) {
    return SOUND.get(Math.floorMod(seed, SOUND.size())).run(seed);
  }

  private static Stream<String> violations(
      LongFunction<Simulation.Result> simulation, LongStream seeds) {
    return seeds
        .parallel()
        .mapToObj(
            seed ->
                Optional.ofNullable(simulation.apply(seed).violation())
                    .map(promise -> "-Dseed=" + seed + " " + promise))
        .flatMap(Optional::stream);
  }
}
