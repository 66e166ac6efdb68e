package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "delete", description = "Forget an ended app, with its logs and outputs.")
public final class DeleteCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    // Use the id, because a repeated call could find another app under the same name.
    AppReport found = cluster.call(api -> api.app(app, null));
    cluster.delete(api -> api.operator().delete(found.id()));
    terminal.notice(found.id() + " (" + found.name() + ") was deleted");
    return 0;
  }
}
