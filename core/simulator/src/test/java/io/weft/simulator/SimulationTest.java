package io.weft.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.scheduler.fifo.FifoPlugin;
import io.weft.sdk.MasterFactory;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code -Dseeds=N} runs more, and {@code -Dseed=N} replays one with its story. */
class SimulationTest {
  private static final List<MasterFactory> MASTERS =
      ServiceLoader.load(MasterFactory.class).stream().map(ServiceLoader.Provider::get).toList();
  private static final Simulation SOUND = new Simulation(new FifoPlugin(), MASTERS);

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void thePromisesHold() {
    Long chosen = Long.getLong("seed");
    long count = Long.getLong("seeds", 300);
    System.out.println("SimulationTest -Dseed=" + (chosen == null ? "0.." + (count - 1) : chosen));
    if (chosen != null) {
      SOUND.run(chosen).story().forEach(System.out::println);
    }
    assertThat(
            violations(SOUND, chosen == null ? LongStream.range(0, count) : LongStream.of(chosen))
                .toList())
        .isEmpty();
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(SOUND.run(1)).isEqualTo(SOUND.run(1)).isNotEqualTo(SOUND.run(2));
  }

  @ParameterizedTest
  @EnumSource
  void withoutASafeguardAnAcknowledgedAppIsLost(Flaw flaw) {
    assertThat(
            violations(
                    new Simulation(new FifoPlugin(), MASTERS, Set.of(flaw)),
                    LongStream.range(0, 200))
                .anyMatch(each -> each.contains(" 1: ")))
        .isTrue();
  }

  private static Stream<String> violations(Simulation simulation, LongStream seeds) {
    return seeds
        .parallel()
        .mapToObj(
            seed ->
                Optional.ofNullable(simulation.run(seed).violation())
                    .map(promise -> "-Dseed=" + seed + " " + promise))
        .flatMap(Optional::stream);
  }
}
