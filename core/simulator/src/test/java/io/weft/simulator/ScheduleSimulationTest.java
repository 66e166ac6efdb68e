package io.weft.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Runs schedules in the simulator. {@code -Dyears=N} runs more seeds, and {@code -Dseed=N} replays
 * one year with its story.
 */
class ScheduleSimulationTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS)
  void inAYearOfFaultsNoTimeFiresTwiceOrIsDroppedUnreported() {
    Long chosen = Long.getLong("seed");
    LongStream seeds =
        chosen == null ? LongStream.range(0, Long.getLong("years", 2)) : LongStream.of(chosen);

    seeds
        .parallel()
        .forEach(
            seed -> {
              Simulation.Result year = new ScheduleSimulation(seed, Set.of()).run(365);
              String summary = year.story().get(year.story().size() - 1);
              System.out.println(
                  chosen == null
                      ? "ScheduleSimulationTest -Dseed=" + seed + summary
                      : String.join("\n", year.story()));

              assertThat(year.violation()).as("-Dseed=%d", seed).isNull();
              assertThat(summary).as("each outcome occurs").doesNotContain(" 0 ");
            });
  }

  @Test
  void withoutItsMarkInTheJournalATimeFiresTwice() {
    assertThat(
            LongStream.range(0, 10)
                .mapToObj(
                    seed ->
                        new ScheduleSimulation(seed, Set.of(Flaw.NO_SCHEDULE_MARK))
                            .run(60)
                            .violation())
                .anyMatch(
                    violation -> violation != null && violation.matches("14: .* fired twice")))
        .isTrue();
  }
}
