package io.weft.cli.client;

import io.weft.api.AppSpec;
import io.weft.api.Schedule;
import io.weft.cli.terminal.ScheduleListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.DryRunReport;
import io.weft.protocol.report.ScheduleChange;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Uploads a spec's files and sets its schedule. */
public final class ScheduleSubmission {
  private ScheduleSubmission() {}

  /** Prints the schedule's name as the result, and its changes and next times as notices. */
  public static int submit(Terminal terminal, AppSpec spec, LocalFiles files) throws IOException {
    Connection cluster = Connection.open(terminal);
    files.upload(cluster);
    ScheduleChange change = cluster.call(api -> api.schedules().submit(spec));
    terminal.result(Terminal.printable(spec.name()));
    String done = change.created() ? "made" : change.changes().isEmpty() ? "kept" : "replaced";
    terminal.notice(done + " the schedule " + spec.name());
    change.changes().forEach(line -> terminal.notice("  " + line));
    ScheduleListings.outlook(change.schedule()).forEach(terminal::notice);
    return 0;
  }

  /** What a dry run says of a schedule. {@code described} is its name, owner and queue. */
  static List<String> dryRunLines(DryRunReport report, Schedule schedule, String described) {
    String verb =
        !report.changed() ? "leave unchanged" : report.changes().isEmpty() ? "make" : "replace";
    return Stream.of(
            Stream.of("would " + verb + " the schedule " + described),
            report.changes().stream().map(change -> "  " + change),
            ScheduleListings.nextTimes(schedule, System.currentTimeMillis()).stream())
        .flatMap(lines -> lines)
        .toList();
  }
}
