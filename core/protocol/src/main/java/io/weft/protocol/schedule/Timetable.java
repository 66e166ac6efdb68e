package io.weft.protocol.schedule;

import io.weft.api.Durations;
import io.weft.api.Schedule;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.zone.ZoneOffsetTransition;
import java.util.Locale;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The instants at which a {@link Schedule} is due. They follow from the schedule alone, so every
 * ResourceManager finds the same ones.
 */
public final class Timetable {
  private static final Pattern EVERY = Pattern.compile("(?i)@every\\h+(.*)");
  private static final DateTimeFormatter WITH_OFFSET =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ssxxx", Locale.ROOT);

  private final Schedule schedule;
  private final ZoneId zone;
  private final LongUnaryOperator next;

  /** Throws {@link IllegalArgumentException} with a message for the user. */
  public Timetable(Schedule schedule) {
    this.schedule = schedule;
    zone = zone(schedule.zone());
    Matcher every = EVERY.matcher(schedule.cron().strip());
    if (every.matches()) {
      long interval = intervalMillis(every.group(1));
      next = millis -> (Math.floorDiv(millis, interval) + 1) * interval;
    } else {
      CronLine line = new CronLine(schedule.cron().strip());
      next =
          line.hasEveryHour()
              ? millis -> nextOfRhythm(line, millis)
              : millis -> nextTimeOfDay(line, millis);
    }
  }

  /** Finds a zone by its name, in any letter case. */
  public static ZoneId zone(String name) {
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name::equalsIgnoreCase)
              .findAny()
              .orElse(name));
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "'" + name + "' is no time zone that this Java knows; write it like Europe/Berlin or UTC",
          e);
    }
  }

  public Schedule schedule() {
    return schedule;
  }

  /** The first time that is later than the given one. */
  public long after(long millis) {
    return next.applyAsLong(millis);
  }

  /**
   * The last time up to {@code untilMillis}, given a time of this table that is not later. It
   * searches by halves, since a wrong clock can put millions of times between the two.
   */
  public long last(long knownMillis, long untilMillis) {
    long found = knownMillis;
    for (long bound = untilMillis; after(found) <= bound; ) {
      long middle = found + (bound - found) / 2;
      long candidate = after(middle);
      if (candidate <= bound) {
        found = candidate;
      } else {
        bound = middle;
      }
    }
    return found;
  }

  /** Formats a time in the schedule's zone, as in {@code 2027-03-28T03:00:00+02:00}. */
  public String format(long millis) {
    return WITH_OFFSET.format(Instant.ofEpochMilli(millis).atZone(zone));
  }

  /**
   * A time of day is due once a day. If the clocks skip it, it is due as they jump. If they repeat
   * it, it is due the first time.
   */
  private long nextTimeOfDay(CronLine line, long millis) {
    LocalDateTime reading = LocalDateTime.ofInstant(Instant.ofEpochMilli(millis), zone);
    long due;
    do {
      reading = line.after(reading);
      ZoneOffsetTransition change = zone.getRules().getTransition(reading);
      due =
          (change != null && change.isGap()
                  ? change.getInstant()
                  : reading.atZone(zone).toInstant())
              .toEpochMilli();
    } while (due <= millis);
    return due;
  }

  /**
   * A rhythm is due whenever the clocks show one of its readings, so a repeated hour counts twice.
   */
  private long nextOfRhythm(CronLine line, long millis) {
    for (Instant from = Instant.ofEpochMilli(millis + 1); ; ) {
      ZoneOffset offset = zone.getRules().getOffset(from);
      Instant due =
          line.after(LocalDateTime.ofInstant(from.minusMillis(1), offset)).toInstant(offset);
      ZoneOffsetTransition change = zone.getRules().nextTransition(from);
      if (change == null || due.isBefore(change.getInstant())) {
        return due.toEpochMilli();
      }
      from = change.getInstant();
    }
  }

  private static long intervalMillis(String text) {
    long millis = Durations.parse(text).toMillis();
    if (millis == 0 || millis % 1000 != 0) {
      throw new IllegalArgumentException(
          "@every takes whole seconds, from 1s up; found '" + text + "'");
    }
    return millis;
  }
}
