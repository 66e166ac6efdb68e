package io.weft.protocol.schedule;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The five fields of a crontab's line, as readings of a clock that has no time zone. The library
 * sees only UTC, since it loses or repeats runs when daylight saving time changes.
 */
final class CronLine {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));
  private static final List<String> FIELDS =
      List.of(
          "minute (0-59)",
          "hour (0-23)",
          "day of the month (1-31)",
          "month (1-12 or JAN-DEC)",
          "day of the week (0-7 or SUN-SAT)");
  private static final Map<String, String> NAMES =
      Map.of(
          "@hourly", "0 * * * *",
          "@daily", "0 0 * * *",
          "@midnight", "0 0 * * *",
          "@weekly", "0 0 * * 0",
          "@monthly", "0 0 1 * *",
          "@yearly", "0 0 1 1 *",
          "@annually", "0 0 1 1 *");
  private static final LocalDateTime SOME_MIDNIGHT = LocalDateTime.of(2000, 1, 1, 0, 0);

  private final ExecutionTime times;
  private final boolean hasEveryHour;

  /** Throws {@link IllegalArgumentException} with a message for the user. */
  CronLine(String text) {
    List<String> fields =
        new ArrayList<>(
            List.of(NAMES.getOrDefault(text.toLowerCase(Locale.ROOT), text).split("\\h+")));
    if (fields.size() != FIELDS.size()) {
      throw new IllegalArgumentException(
          "expected five fields (minute, hour, day, month, weekday) such as \"0 3 * * *\", or @hourly, @daily, @weekly, @monthly, @yearly or \"@every 10m\"; found '"
              + text
              + "'");
    }
    // Crontabs have these forms, which the library refuses.
    fields.set(0, fields.get(0).replace("*/60", "0"));
    fields.set(1, fields.get(1).replace("*/24", "0"));
    fields.set(4, fields.get(4).replaceAll("(?i)sun-(?!sun)", "0-"));
    times = parse(fields).orElseThrow(() -> faultIn(fields));
    requireClearDays(fields.get(2), fields.get(4));
    hasEveryHour = fields.get(1).equals("*") || takesEveryHour(fields);
    if (times.nextExecution(SOME_MIDNIGHT.atZone(ZoneOffset.UTC)).isEmpty()) {
      throw new IllegalArgumentException("'" + text + "' names a day that never comes");
    }
  }

  /**
   * Whether the line takes all hours of its days, and so stands for a rhythm and not a time of day.
   */
  boolean hasEveryHour() {
    return hasEveryHour;
  }

  LocalDateTime after(LocalDateTime reading) {
    return times
        .nextExecution(reading.truncatedTo(ChronoUnit.MINUTES).atZone(ZoneOffset.UTC))
        .orElseThrow()
        .toLocalDateTime();
  }

  /**
   * With a step over one field of days, some crons need both fields to match, and others either.
   */
  private static void requireClearDays(String ofMonth, String ofWeek) {
    if (!ofMonth.equals("*") && !ofWeek.equals("*") && (ofMonth + ofWeek).contains("*")) {
      throw new IllegalArgumentException(
          "crons disagree on what the day '%s' means beside the weekday '%s'; write a plain * for one of them, or a range in place of the *"
              .formatted(ofMonth, ofWeek));
    }
  }

  private static boolean takesEveryHour(List<String> fields) {
    ExecutionTime hours = parse(alone(fields, 1)).orElseThrow();
    return IntStream.range(0, 24)
        .allMatch(hour -> hours.isMatch(SOME_MIDNIGHT.withHour(hour).atZone(ZoneOffset.UTC)));
  }

  /** The library's messages name no field, so each is tried alone. */
  private static IllegalArgumentException faultIn(List<String> fields) {
    int index =
        IntStream.range(0, FIELDS.size())
            .filter(each -> parse(alone(fields, each)).isEmpty())
            .findFirst()
            .orElse(0);
    return new IllegalArgumentException(
        "'%s' is no %s; write a value, a range such as 1-5, a step such as */2, or a list of those"
            .formatted(fields.get(index), FIELDS.get(index)));
  }

  /** The line with a star in place of every field but one. */
  private static List<String> alone(List<String> fields, int kept) {
    return IntStream.range(0, FIELDS.size())
        .mapToObj(index -> index == kept ? fields.get(index) : "*")
        .toList();
  }

  /**
   * The library has extensions that no crontab has, and fails on some text with any kind of
   * exception.
   */
  private static Optional<ExecutionTime> parse(List<String> fields) {
    try {
      return Optional.of(String.join(" ", fields))
          .filter(line -> line.matches("[\\w *,/-]+"))
          .map(line -> ExecutionTime.forCron(PARSER.parse(line)));
    } catch (RuntimeException malformed) {
      return Optional.empty();
    }
  }
}
