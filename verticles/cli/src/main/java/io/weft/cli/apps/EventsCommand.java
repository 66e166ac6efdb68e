package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.protocol.report.EventReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "events",
    description = "Show who did what, and what happened by itself, the newest last.")
public final class EventsCommand implements Subcommand {
  @Parameters(paramLabel = "APP", arity = "0..1", description = "Only this app's.")
  @Nullable String app;

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "How many, up to 10,000. Default: 100.")
  int limit = 100;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    List<EventReport> events =
        new ArrayList<>(Connection.open(terminal).call(api -> api.operator().events(app, limit)));
    Collections.reverse(events);
    format.print(terminal, events, UserListings::events);
    return 0;
  }
}
