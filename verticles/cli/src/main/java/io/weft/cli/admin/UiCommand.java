package io.weft.cli.admin;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
    name = "ui",
    description = "Print a link that opens the web UI as you. It works once, within 15 minutes.")
public final class UiCommand implements Subcommand {
  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    terminal.result(Connection.open(terminal).call(ApiClient::createLink));
    return 0;
  }
}
