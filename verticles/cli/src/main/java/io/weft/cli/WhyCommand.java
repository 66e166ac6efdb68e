package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.QueueListings;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "why", description = "Say why each of an app's asks waits.")
final class WhyCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Mixin Format format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(
        terminal, Connection.open(terminal).call(api -> api.why(app)), QueueListings::reasons);
    return 0;
  }
}
