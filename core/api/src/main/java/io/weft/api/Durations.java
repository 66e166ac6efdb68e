package io.weft.api;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and prints lengths of time such as {@code 90s}, {@code 5m} and {@code 1h30m}. */
public final class Durations {
  private static final Duration MAX_DURATION = Duration.ofDays(3650);
  private static final Pattern PART =
      Pattern.compile("\\G\\h*(\\d{1,15}(?:\\.\\d{1,9})?)\\h*([a-z]+)\\h*");

  private Durations() {}

  /**
   * Reads a duration. Every number except 0 needs a unit, because some people would take a bare 10
   * for minutes and others for seconds.
   */
  public static Duration parse(String text) {
    if (text.strip().equals("0")) {
      return Duration.ZERO;
    }
    String lowerCase = text.toLowerCase(Locale.ROOT);
    Matcher part = PART.matcher(lowerCase);
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    while (part.find()) {
      BigDecimal unit = BigDecimal.valueOf(unitMillis(part.group(2), text));
      millis = millis.add(new BigDecimal(part.group(1)).multiply(unit));
      end = part.end();
    }
    if (end == 0 || end < lowerCase.length()) {
      throw notADuration(text);
    }
    if (millis.compareTo(BigDecimal.valueOf(MAX_DURATION.toMillis())) > 0) {
      throw new IllegalArgumentException(
          "'" + text + "' is over the limit of " + format(MAX_DURATION));
    }
    return Duration.ofMillis(millis.setScale(0, RoundingMode.CEILING).longValueExact());
  }

  /** Returns the exact length in a form that {@link #parse} reads. */
  public static String format(Duration duration) {
    String text =
        part(duration.toDays(), "d")
            + part(duration.toHoursPart(), "h")
            + part(duration.toMinutesPart(), "m")
            + part(duration.toSecondsPart(), "s")
            + part(duration.toMillisPart(), "ms");
    return text.isEmpty() ? "0s" : text;
  }

  private static String part(long amount, String unit) {
    return amount == 0 ? "" : amount + unit;
  }

  private static long unitMillis(String unit, String text) {
    return switch (unit) {
      case "ms", "millis", "millisecond", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      default -> throw notADuration(text);
    };
  }

  private static IllegalArgumentException notADuration(String text) {
    return new IllegalArgumentException(
        "'" + text + "' is not a duration; write it like 90s, 5m or 1h30m");
  }
}
