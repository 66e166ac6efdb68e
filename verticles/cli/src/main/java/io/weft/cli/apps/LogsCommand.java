package io.weft.cli.apps;

import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LogPrinter;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "logs", description = "Print the output of an app's tasks or instances.")
public final class LogsCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the app ends.")
  boolean follow;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    LogPrinter logs = new LogPrinter(cluster, terminal);
    if (follow) {
      new AppWatch(cluster, terminal, app).follow(logs::print);
    } else {
      logs.printSoFar(cluster.appWithAllContainers(app));
    }
    return logs.finish() ? 0 : FAILED;
  }
}
