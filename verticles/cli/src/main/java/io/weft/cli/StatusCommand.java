package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Show an app and its containers.")
final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Mixin Format format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(terminal, Connection.open(terminal).wholeApp(app), Listings::status);
    return 0;
  }
}
