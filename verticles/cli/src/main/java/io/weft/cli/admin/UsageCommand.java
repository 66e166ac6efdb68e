package io.weft.cli.admin;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.protocol.report.UsageReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "usage",
    description =
        "Show what each user has held in each queue. Only an administrator sees the others'.")
public final class UsageCommand implements Subcommand {
  private static final String ALL = "*";

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How far back, to the start of that day in UTC. Default: 30d.")
  Duration since = Duration.ofDays(30);

  @Option(names = "--by", paramLabel = "user|queue", description = "Sum by only one of the two.")
  String by = "";

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    if (!by.matches("(?i)|user|queue")) {
      throw Refusal.invalid("--by takes user or queue, not '" + by + "'");
    }
    Map<String, UsageReport> sums = new TreeMap<>();
    for (UsageReport row : Connection.open(terminal).call(api -> api.operator().usage(since))) {
      String user = by.equalsIgnoreCase("queue") ? ALL : row.user();
      String queue = by.equalsIgnoreCase("user") ? ALL : row.queue();
      sums.compute(
          user + " " + queue,
          (key, sum) ->
              requireNonNullElse(sum, new UsageReport(user, queue, 0, 0, 0, 0)).plus(row));
    }
    format.print(terminal, List.copyOf(sums.values()), UserListings::usage);
    return 0;
  }
}
