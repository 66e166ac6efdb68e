package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "move", description = "Move a live app to another queue, with its containers.")
public final class MoveCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(index = "1", paramLabel = "QUEUE", description = "One that 'weft queues' lists.")
  String queue;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    AppReport moved = Connection.open(terminal).call(api -> api.move(app, queue));
    terminal.notice(moved.id() + " is in " + moved.queue());
    return 0;
  }
}
