package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Show an app and its containers.")
public final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(terminal, Connection.open(terminal).appWithAllContainers(app), Listings::status);
    return 0;
  }
}
