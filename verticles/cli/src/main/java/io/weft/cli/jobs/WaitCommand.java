package io.weft.cli.jobs;

import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "wait", description = "Wait for an app to end, and exit with its code.")
public final class WaitCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    return new AppWatch(Connection.open(terminal), terminal, app).awaitEnd();
  }
}
