package io.weft.protocol.traffic;

/**
 * What a verticle has received on its bus since its last report. A verticle reports every {@link
 * Traffic#REPORT_MILLIS} while messages arrive or requests are open, and otherwise not at all.
 *
 * <p>A request counts when it arrives, and its error when it fails. So a report may hold errors of
 * requests that an earlier report has counted.
 *
 * @param periodMillis the time that the report covers
 */
public record BusTraffic(long periodMillis, Traffic traffic) {
  /** More than one JVM can receive between two reports. */
  private static final long MAX_MESSAGES = 1_000_000_000;

  /** A million requests that were each open for a minute. */
  private static final long MAX_OPEN_MILLIS = 60_000_000_000L;

  /** A verticle runs a user's code, which could send any numbers. */
  public boolean isPlausible() {
    return periodMillis >= 0
        && traffic.connections() == 0
        && isUpTo(MAX_MESSAGES, traffic.requests())
        && isUpTo(MAX_MESSAGES, traffic.errors())
        && isUpTo(MAX_OPEN_MILLIS, traffic.openMillis())
        && isUpTo(MAX_OPEN_MILLIS * 1000, traffic.latencies().sumMicros())
        && traffic.latencies().counts().stream().allMatch(count -> isUpTo(MAX_MESSAGES, count));
  }

  private static boolean isUpTo(long max, long value) {
    return value >= 0 && value <= max;
  }
}
