package io.weft.api;

import static java.util.Objects.requireNonNull;

import java.util.Locale;

/**
 * When a job runs. The cluster checks {@code cron} and {@code zone} when the spec is submitted.
 *
 * @param cron the five fields of a crontab's line, a name such as {@code @daily}, or an interval
 *     such as {@code @every 10m}
 * @param zone the time zone of those fields, such as {@code Europe/Berlin}
 * @param overlap what happens if a run is due while an earlier one is live
 */
public record Schedule(String cron, String zone, Overlap overlap) {
  public static final String DEFAULT_ZONE = "UTC";

  /** The time that it takes to find the next run grows quickly with the length. */
  private static final int MAX_CRON_LENGTH = 128;

  private static final int MAX_ZONE_LENGTH = 64;

  /** What happens if a run is due while an earlier one is live. */
  public enum Overlap {
    /** The new run is left out. */
    SKIP,
    /** The earlier run is killed, and the new one starts once that has stopped. */
    REPLACE,
    /** Both run. */
    ALLOW;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Schedule {
    Checks.singleLine("a schedule's times", cron, MAX_CRON_LENGTH);
    Checks.singleLine("a time zone", zone, MAX_ZONE_LENGTH);
    requireNonNull(overlap);
  }

  /** Returns a schedule in UTC, which skips a run while the last one is live. */
  public static Schedule of(String cron) {
    return new Schedule(cron, DEFAULT_ZONE, Overlap.SKIP);
  }
}
