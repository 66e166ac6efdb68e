package io.weft.cli.jobs;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.Schedule;
import io.weft.protocol.document.ScheduleFormat;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make {@code run} set a schedule. */
final class ScheduleOptions {
  @Option(
      names = "--schedule",
      paramLabel = "CRON",
      description = "Run it at these times and not now, such as '0 3 * * *' or '@every 10m'.")
  @Nullable String cron;

  @Option(
      names = "--zone",
      paramLabel = "ZONE",
      description = "The schedule's time zone, such as Europe/Berlin. Default: UTC.")
  @Nullable String zone;

  @Option(
      names = "--overlap",
      paramLabel = "RULE",
      description = "If the last run is still live: skip, replace or allow. Default: skip.")
  Schedule.@Nullable Overlap overlap;

  /** A default name comes from the program, which unrelated schedules may share. */
  AppSpec applyTo(AppSpec spec, boolean hasDefaultName) {
    if (cron == null) {
      if (zone != null || overlap != null) {
        throw Refusal.invalid("--zone and --overlap are for a schedule; give --schedule too");
      }
      return spec;
    }
    return spec.withNamedAfter(hasDefaultName ? AppSpec.UNKNOWN_PLACE : null)
        .withSchedule(
            new Schedule(
                ScheduleFormat.cron(cron),
                ScheduleFormat.zone(requireNonNullElse(zone, Schedule.DEFAULT_ZONE)),
                requireNonNullElse(overlap, Schedule.Overlap.SKIP)));
  }
}
