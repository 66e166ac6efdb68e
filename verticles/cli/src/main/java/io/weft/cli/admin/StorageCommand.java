package io.weft.cli.admin;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "storage",
    description =
        "Show each user's uploads, outputs and logs beside their quota. Only an administrator sees the others'.")
public final class StorageCommand implements Subcommand {
  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(
        terminal,
        Connection.open(terminal).call(api -> api.operator().storage()),
        UserListings::storage);
    return 0;
  }
}
