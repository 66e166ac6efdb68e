package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.client.Watch;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "wait", description = "Wait for an app to end, and exit with its code.")
final class WaitCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    return new Watch(Connection.open(terminal), terminal, app).awaitEnd();
  }
}
