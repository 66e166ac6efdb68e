package io.weft.cli.jobs;

import io.weft.api.AppId;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.JobListings;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "extend", description = "Lengthen the time limit of a live job's tasks.")
public final class ExtendCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      paramLabel = "DURATION",
      converter = Converters.Time.class,
      description = "How much longer each task may run, such as 2h.")
  Duration by;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    // Use the id, because a repeated call could find another app under the same name.
    AppId id = cluster.call(api -> api.app(app, null)).id();
    String key = UUID.randomUUID().toString();
    format.print(
        terminal,
        cluster.call(api -> api.jobs().extend(id, by, key)),
        extended ->
            JobListings.timeLimits(extended)
                .map(Terminal::printable)
                .collect(Collectors.joining("\n")));
    return 0;
  }
}
