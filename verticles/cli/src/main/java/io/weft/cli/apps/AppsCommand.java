package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "apps", description = "List the live and finished apps.")
public final class AppsCommand implements Subcommand {
  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(terminal, Connection.open(terminal).call(ApiClient::apps), Listings::apps);
    return 0;
  }
}
