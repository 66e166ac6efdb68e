package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "priority", description = "Change a live app's priority in its queue.")
public final class PriorityCommand implements Subcommand {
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
