package io.weft.cli.apps;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.IoErrors;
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
    cluster.call(api -> api.operator().delete(found.id()).recover(DeleteCommand::unlessGone));
    terminal.notice(found.id() + " (" + found.name() + ") was deleted");
    return 0;
  }

  /**
   * Treats a missing app as deleted: if the first answer was lost, the repeated call finds nothing.
   */
  private static <T> Future<T> unlessGone(Throwable cause) {
    return IoErrors.asRefusal(cause).kind() == Refusal.Kind.NOT_FOUND
        ? Future.succeededFuture()
        : Future.failedFuture(cause);
  }
}
