package io.weft.cli.services;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "promote",
    sortOptions = false,
    description = "Roll out the version whose canaries are ready to all of an app's instances.")
public final class PromoteCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "VERSION",
      description = "Fail if the canaries are of another version.")
  @Nullable Integer version;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    if (version != null && version < 1) {
      throw Refusal.invalid("versions are counted from 1; see 'weft status'");
    }
    Connection cluster = Connection.open(terminal);
    String idempotencyKey = UUID.randomUUID().toString();
    return waitOptions.await(
        cluster, terminal, cluster.call(api -> api.specs().promote(app, version, idempotencyKey)));
  }
}
