package io.weft.cli.terminal;

import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.UsageReport;
import java.time.Instant;
import java.util.List;
import java.util.Locale;

/** What users have used and done, as people read it. */
public final class TenantListings {
  private TenantListings() {}

  public static String usage(List<UsageReport> rows) {
    Table table =
        new Table("USER", "QUEUE", "CONTAINERS", "GIB-HOURS", "CPU-HOURS", "USED-CPU-HOURS");
    rows.forEach(
        row ->
            table.row(
                row.user(),
                row.queue(),
                row.containers(),
                hours(row.allocatedMemoryGibSeconds()),
                hours(row.allocatedCpuSeconds()),
                hours(row.usedCpuSeconds())));
    return table.toString();
  }

  public static String audit(List<AuditReport> lines) {
    Table table = new Table("TIME", "USER", "FROM", "STATUS", "REQUEST", "DETAIL");
    lines.forEach(
        line ->
            table.row(
                Listings.CLOCK.format(Instant.ofEpochMilli(line.atMillis())),
                line.user(),
                line.from(),
                line.status(),
                line.request().replaceFirst("(?<=\\p{XDigit}{12})\\p{XDigit}{52}", "..."),
                line.detail()));
    return table.toString();
  }

  private static String hours(double seconds) {
    return String.format(Locale.ROOT, "%.3f", seconds / 3600);
  }
}
