package io.weft.cli.terminal;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Sizes;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.EventReport;
import io.weft.protocol.report.KnownTokenReport;
import io.weft.protocol.report.SecretReport;
import io.weft.protocol.report.StorageReport;
import io.weft.protocol.report.UsageReport;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Formats the reports on users' usage, storage, tokens, secrets and requests for people. */
public final class UserListings {
  private UserListings() {}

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

  /** A table of the users, and then a table of their largest apps. */
  public static String storage(List<StorageReport> users) {
    Table held = new Table("USER", "USED", "QUOTA", "UPLOADS", "OUTPUTS", "LOGS");
    Table apps = new Table("APP", "NAME", "USER", "STATE", "HOLDS");
    for (StorageReport user : users) {
      held.row(
          user.user(),
          Sizes.format(user.bytes()),
          Sizes.format(user.quotaBytes()),
          Sizes.format(user.uploadBytes()),
          Sizes.format(user.outputBytes()),
          Sizes.format(user.logBytes()));
      user.largestApps()
          .forEach(
              app ->
                  apps.row(
                      app.id(), app.name(), user.user(), app.state(), Sizes.format(app.bytes())));
    }
    return users.stream().allMatch(user -> user.largestApps().isEmpty())
        ? held.toString()
        : held + "\n\n" + apps;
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

  public static String events(List<EventReport> events) {
    Table table = new Table("TIME", "KIND", "USER", "MESSAGE");
    events.forEach(
        event ->
            table.row(
                Listings.CLOCK.format(Instant.ofEpochMilli(event.atMillis())),
                event.kind(),
                requireNonNullElse(event.user(), "-"),
                event.message()));
    return table.toString();
  }

  public static String tokens(List<KnownTokenReport> tokens) {
    Table table = new Table("ID", "USER", "GROUPS", "ROLE", "MADE", "EXPIRES", "REVOKED");
    tokens.forEach(
        token ->
            table.row(
                token.id(),
                token.user(),
                String.join(",", token.groups()),
                token.role(),
                time(token.issuedAtMillis()),
                time(token.expiresAtMillis()),
                time(token.revokedAtMillis())));
    return table.toString();
  }

  public static String secrets(List<SecretReport> secrets) {
    Table table = new Table("NAME", "USER", "GROUP", "SET", "BY", "APPS");
    secrets.forEach(
        secret ->
            table.row(
                secret.name(),
                Objects.toString(secret.user(), ""),
                Objects.toString(secret.group(), ""),
                time(secret.setAtMillis()),
                secret.setBy(),
                String.join(",", secret.apps())));
    return table.toString();
  }

  private static String time(@Nullable Long millis) {
    return millis == null ? "" : Listings.CLOCK.format(Instant.ofEpochMilli(millis));
  }

  private static String hours(double seconds) {
    return String.format(Locale.ROOT, "%.3f", seconds / 3600);
  }
}
