package io.weft.protocol.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Schedule;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimetableTest {
  private static final long HALF_HOUR = 1_800_000;
  private static final long YEAR_BEGINS = Instant.parse("2028-01-01T00:00:00Z").toEpochMilli();
  private static final long YEAR_ENDS = Instant.parse("2029-01-01T00:00:00Z").toEpochMilli();
  private static final List<String> ZONES =
      List.of(
          "UTC",
          "Europe/Berlin",
          "America/New_York",
          "Australia/Lord_Howe",
          "America/Santiago",
          "America/Havana",
          "Antarctica/Troll");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          30 2 * * *     | 2027-03-27T12:00+01:00 | 28T03:00+02:00 29T02:30+02:00
          0,30 2,3 * * * | 2027-03-27T12:00+01:00 | 28T03:00+02:00 28T03:30+02:00 29T02:00+02:00
          30 2 * * *     | 2027-10-30T12:00+02:00 | 31T02:30+02:00 01T02:30+01:00
          30 2 * * *     | 2027-10-31T02:10+01:00 | 01T02:30+01:00
          30 * * * *     | 2027-03-28T01:00+01:00 | 28T01:30+01:00 28T03:30+02:00
          30 * * * *     | 2027-10-31T02:00+02:00 | 31T02:30+02:00 31T02:30+01:00 31T03:30+01:00
          @every 90m     | 2027-10-31T02:00+02:00 | 31T02:30+01:00 31T04:00+01:00
          @Weekly        | 2027-01-01T00:00+01:00 | 03T00:00+01:00 10T00:00+01:00
          0 0 13 * fri   | 2027-01-02T00:00+01:00 | 08T00:00+01:00 13T00:00+01:00 15T00:00+01:00
          0 0 * * SUN-mon| 2027-01-01T00:00+01:00 | 03T00:00+01:00 04T00:00+01:00 10T00:00+01:00
          */60 */24 * * *| 2027-01-01T00:00+01:00 | 02T00:00+01:00 03T00:00+01:00
          """)
  void theTimesInBerlinAre(String cron, OffsetDateTime from, String expected) {
    Timetable times = new Timetable(new Schedule(cron, "europe/berlin", Schedule.Overlap.SKIP));
    String[] wanted = expected.split(" ");

    assertThat(
            LongStream.iterate(times.after(from.toInstant().toEpochMilli()), times::after)
                .limit(wanted.length)
                .mapToObj(millis -> times.format(millis).substring(8).replace(":00+", "+")))
        .containsExactly(wanted);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          0 3 * *            ; expected five fields
          0 0 3 * * ?        ; expected five fields
          0 3 * * * ./backup ; expected five fields
          @reboot            ; expected five fields
          60 3 * * *         ; '60' is no minute
          */90 * * * *       ; '*/90' is no minute
          0|5 * * * *        ; '0|5' is no minute
          0 24 * * *         ; '24' is no hour
          0 0 0 * *          ; '0' is no day of the month
          0 0 * 13 *         ; '13' is no month
          0 0 * * 8          ; '8' is no day of the week
          0 0 30 2 *         ; never comes
          0 0 */2 * mon      ; crons disagree
          @every 500ms       ; whole seconds
          @every 10          ; is not a duration
          """)
  void aLineIsRefusedWithItsCause(String cron, String cause) {
    assertThatThrownBy(() -> new Timetable(Schedule.of(cron)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void theLastTimeIsFoundAcrossYearsOfMinutes() {
    Timetable times = new Timetable(Schedule.of("* 0-11 * * *"));
    long until = Instant.parse("2099-05-05T17:00:00Z").toEpochMilli();

    assertThat(times.format(times.last(times.after(0), until)))
        .isEqualTo("2099-05-05T11:59:00+00:00");
  }

  /** A random field, and the values that it stands for. */
  private record Field(String text, Set<Integer> values) {
    static Field of(Random random, int min, int max) {
      if (random.nextInt(3) == 0) {
        return new Field("*", IntStream.rangeClosed(min, max).boxed().collect(Collectors.toSet()));
      }
      List<String> parts = new ArrayList<>();
      Set<Integer> values = new HashSet<>();
      for (int count = random.nextInt(1, 4); count > 0; count--) {
        int from = random.nextInt(min, max + 1);
        int to = random.nextBoolean() ? from : random.nextInt(from, max + 1);
        int step = from == to ? 1 : random.nextInt(1, 4);
        parts.add(from == to ? "" + from : from + "-" + to + (step == 1 ? "" : "/" + step));
        IntStream.iterate(from, value -> value <= to, value -> value + step).forEach(values::add);
      }
      return new Field(String.join(",", parts), values);
    }
  }

  @Test
  void randomLinesAreDueWhenAWatcherOfTheClockWouldSaySo() {
    long seed = Long.getLong("seed", 1);
    System.out.println("seed " + seed);
    Random random = new Random(seed);
    for (int round = Integer.getInteger("rounds", 25); round > 0; round--) {
      Field hours = Field.of(random, 0, random.nextBoolean() ? 4 : 23);
      Field days = Field.of(random, 1, 31);
      Field months = Field.of(random, 1, 12);
      Field weekdays = Field.of(random, 0, 7);
      String cron = String.join(" ", "30", hours.text, days.text, months.text, weekdays.text);
      String zone = ZONES.get(random.nextInt(ZONES.size()));
      boolean everyHour = hours.text.equals("*") || hours.values.size() == 24;
      boolean eitherDay = !days.text.equals("*") && !weekdays.text.equals("*");
      List<Long> expected =
          watch(
              ZoneId.of(zone),
              everyHour,
              clock -> {
                int weekday = clock.getDayOfWeek().getValue();
                boolean byWeek =
                    weekdays.values.contains(weekday) || weekdays.values.contains(weekday % 7);
                boolean byMonth = days.values.contains(clock.getDayOfMonth());
                return clock.getMinute() == 30
                    && (everyHour || hours.values.contains(clock.getHour()))
                    && months.values.contains(clock.getMonthValue())
                    && (eitherDay ? byWeek || byMonth : byWeek && byMonth);
              });
      if (!expected.isEmpty()) {
        Timetable times = new Timetable(new Schedule(cron, zone, Schedule.Overlap.SKIP));
        assertThat(
                LongStream.iterate(times.after(YEAR_BEGINS), due -> due <= YEAR_ENDS, times::after)
                    .boxed()
                    .toList())
            .as("%s in %s", cron, zone)
            .isEqualTo(expected);
      }
    }
  }

  /**
   * Looks at the clock every half hour. A time of day is due when the clock first reaches or passes
   * it.
   */
  private static List<Long> watch(ZoneId zone, boolean isRhythm, Predicate<LocalDateTime> matches) {
    List<Long> due = new ArrayList<>();
    LocalDateTime reached = LocalDateTime.ofInstant(Instant.ofEpochMilli(YEAR_BEGINS), zone);
    for (long now = YEAR_BEGINS + HALF_HOUR; now <= YEAR_ENDS; now += HALF_HOUR) {
      LocalDateTime clock = LocalDateTime.ofInstant(Instant.ofEpochMilli(now), zone);
      boolean passed = false;
      while (reached.isBefore(clock)) {
        reached = reached.plusMinutes(30);
        passed |= matches.test(reached);
      }
      if (isRhythm ? matches.test(clock) : passed) {
        due.add(now);
      }
    }
    return due;
  }
}
