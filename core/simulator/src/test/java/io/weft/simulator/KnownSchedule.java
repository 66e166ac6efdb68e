package io.weft.simulator;

import io.weft.api.Schedule;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A schedule whose times are worked out by watching a clock, without the product's arithmetic.
 *
 * @param isRhythm whether it takes every hour, and so follows the clock through a repeated hour
 * @param matches the readings that its line stands for, which are all on a quarter of an hour
 */
record KnownSchedule(
    String name, Schedule rule, boolean isRhythm, Predicate<LocalDateTime> matches) {
  private static final long STEP_MILLIS = 900_000;

  /** Each has times in an hour that its zone skips or repeats. */
  static final List<KnownSchedule> ALL =
      List.of(
          daily("berlin", "Europe/Berlin", 2, 30, Schedule.Overlap.SKIP),
          daily("santiago", "America/Santiago", 0, 0, Schedule.Overlap.REPLACE),
          new KnownSchedule(
              "new-york",
              new Schedule("15,45 1,2 * * sun", "America/New_York", Schedule.Overlap.ALLOW),
              false,
              clock ->
                  clock.getMinute() % 30 == 15
                      && List.of(1, 2).contains(clock.getHour())
                      && clock.getDayOfWeek() == DayOfWeek.SUNDAY),
          new KnownSchedule(
              "lord-howe",
              new Schedule("45 * 3,4 apr,oct *", "Australia/Lord_Howe", Schedule.Overlap.SKIP),
              true,
              clock ->
                  clock.getMinute() == 45
                      && List.of(3, 4).contains(clock.getDayOfMonth())
                      && List.of(4, 10).contains(clock.getMonthValue())));

  private static KnownSchedule daily(
      String name, String zone, int hour, int minute, Schedule.Overlap overlap) {
    return new KnownSchedule(
        name,
        new Schedule(minute + " " + hour + " * * *", zone, overlap),
        false,
        clock -> clock.getHour() == hour && clock.getMinute() == minute);
  }

  /** A time of day is due when the clock first reaches or passes it. */
  NavigableSet<Long> timesBetween(long fromMillis, long untilMillis) {
    ZoneId zone = ZoneId.of(rule.zone());
    NavigableSet<Long> times = new TreeSet<>();
    LocalDateTime reached = LocalDateTime.ofInstant(Instant.ofEpochMilli(fromMillis), zone);
    for (long now = fromMillis + STEP_MILLIS; now <= untilMillis; now += STEP_MILLIS) {
      LocalDateTime clock = LocalDateTime.ofInstant(Instant.ofEpochMilli(now), zone);
      boolean passed = false;
      while (reached.isBefore(clock)) {
        reached = reached.plus(Duration.ofMillis(STEP_MILLIS));
        passed |= matches.test(reached);
      }
      if (isRhythm ? matches.test(clock) : passed) {
        times.add(now);
      }
    }
    return times;
  }
}
