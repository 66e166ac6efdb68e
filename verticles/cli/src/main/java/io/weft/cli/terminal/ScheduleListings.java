package io.weft.cli.terminal;

import io.weft.api.Schedule;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.schedule.Timetable;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Formats the reports on schedules for people. */
public final class ScheduleListings {
  private static final int TIMES_SHOWN = 3;
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("EEE yyyy-MM-dd HH:mm:ss z", Locale.ENGLISH);

  private ScheduleListings() {}

  public static String schedules(List<ScheduleReport> schedules) {
    Table table =
        new Table(
            "NAME", "USER", "CRON", "ZONE", "STATE", "NEXT", "LAST", "RESULT", "SKIPPED", "GROUP");
    for (ScheduleReport each : schedules) {
      Long next = each.nextAtMillis();
      table.row(
          each.name(),
          each.user(),
          each.cron(),
          each.zone(),
          each.state(),
          next == null ? null : Listings.CLOCK.format(Instant.ofEpochMilli(next)),
          each.lastApp(),
          each.lastState(),
          each.skipped(),
          each.group());
    }
    String setbacks =
        schedules.stream()
            .filter(each -> !each.message().isEmpty())
            .map(each -> "\n" + Terminal.printable(each.name() + " " + each.message()))
            .collect(Collectors.joining());
    return table + (setbacks.isEmpty() ? "" : "\n" + setbacks);
  }

  /** Says when a schedule runs next, or why it does not. */
  public static List<String> outlook(ScheduleReport schedule) {
    Long next = schedule.nextAtMillis();
    return next == null
        ? List.of(
            "%s is %s; 'weft schedules resume' starts it again"
                .formatted(schedule.name(), schedule.state()))
        : nextTimes(new Schedule(schedule.cron(), schedule.zone(), schedule.overlap()), next - 1);
  }

  /** The next few times in the schedule's zone, and in this machine's where that differs. */
  public static List<String> nextTimes(Schedule schedule, long afterMillis) {
    Timetable times = new Timetable(schedule);
    ZoneId zone = Timetable.zone(schedule.zone());
    return Stream.concat(
            Stream.of("its next runs are due at:"),
            LongStream.iterate(times.after(afterMillis), times::after)
                .limit(TIMES_SHOWN)
                .mapToObj(millis -> "  " + inBothZones(Instant.ofEpochMilli(millis), zone)))
        .toList();
  }

  private static String inBothZones(Instant time, ZoneId zone) {
    ZonedDateTime there = time.atZone(zone);
    ZonedDateTime here = time.atZone(ZoneId.systemDefault());
    return TIME.format(there)
        + (here.getOffset().equals(there.getOffset())
            ? ""
            : ", which is " + TIME.format(here) + " here");
  }
}
