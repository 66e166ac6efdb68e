package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import java.util.UUID;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "rollback",
    sortOptions = false,
    description = "Roll an app's services back to the last other version that worked.")
final class RollbackCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Mixin Patience patience;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    String idempotencyKey = UUID.randomUUID().toString();
    return patience.await(
        cluster, terminal, cluster.call(api -> api.rollBack(app, idempotencyKey)));
  }
}
