package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "priority", description = "Change a live app's priority in its queue.")
final class PriorityCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(index = "1", paramLabel = "N", description = "The higher goes first.")
  int priority;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    AppReport changed = Connection.open(terminal).call(api -> api.prioritize(app, priority));
    terminal.notice(
        changed.id()
            + " has priority "
            + changed.priority()
            + (changed.priority() == priority
                ? ""
                : ", since the queue file does not allow " + priority));
    return 0;
  }
}
