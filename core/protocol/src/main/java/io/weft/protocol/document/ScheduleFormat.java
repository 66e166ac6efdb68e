package io.weft.protocol.document;

import io.weft.api.Schedule;
import io.weft.protocol.schedule.Timetable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Reads and writes an app's {@code schedule}: the times alone, or a mapping. */
public final class ScheduleFormat {
  private ScheduleFormat() {}

  static Schedule read(Value value) {
    if (value.isText()) {
      return Schedule.of(value.as(ScheduleFormat::cron));
    }
    Section keys = value.section("cron", "zone", "overlap");
    return new Schedule(
        keys.require("cron").as(ScheduleFormat::cron),
        keys.get("zone", ScheduleFormat::zone).orElse(Schedule.DEFAULT_ZONE),
        keys.get("overlap", ScheduleFormat::overlap).orElse(Schedule.Overlap.SKIP));
  }

  static Map<String, Object> write(Schedule schedule) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("cron", schedule.cron());
    tree.put("zone", schedule.zone());
    tree.put("overlap", schedule.overlap().toString());
    return tree;
  }

  /**
   * Checks a schedule's times, and returns them with single spaces, where a crontab may have tabs.
   */
  public static String cron(String text) {
    String cron = text.replaceAll("[\\h\\v]+", " ").strip();
    return new Timetable(Schedule.of(cron)).schedule().cron();
  }

  /** Checks a time zone, and returns its usual spelling. */
  public static String zone(String name) {
    return Timetable.zone(name.strip()).getId();
  }

  private static Schedule.Overlap overlap(String word) {
    return Stream.of(Schedule.Overlap.values())
        .filter(each -> each.name().equalsIgnoreCase(word.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "expected skip, replace or allow, found '" + word + "'"));
  }
}
