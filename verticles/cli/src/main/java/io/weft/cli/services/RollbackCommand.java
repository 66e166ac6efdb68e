package io.weft.cli.services;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.UUID;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "rollback",
    sortOptions = false,
    description = "Roll an app's services back to the last other version that worked.")
public final class RollbackCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    String idempotencyKey = UUID.randomUUID().toString();
    return waitOptions.await(
        cluster, terminal, cluster.call(api -> api.rollBack(app, idempotencyKey)));
  }
}
