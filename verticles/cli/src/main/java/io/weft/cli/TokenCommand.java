package io.weft.cli;

import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.Caller;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "token",
    description = "Manage users' tokens.",
    subcommands = TokenCommand.Create.class)
final class TokenCommand {
  @Command(name = "create", description = "Print a new token. Only an administrator may.")
  static final class Create implements Subcommand {
    @Option(
        names = "--user",
        required = true,
        paramLabel = "USER",
        description = "Whose token it is.")
    String user;

    @Option(
        names = {"--group", "--groups"},
        split = ",",
        paramLabel = "GROUP",
        description = "The user's groups.")
    List<String> groups = new ArrayList<>();

    @Option(
        names = "--role",
        paramLabel = "ROLE",
        description = "'user' or 'admin'. Default: user.")
    String role = "user";

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Caller holder = new Caller(user, groups, Caller.Role.parse(role));
      terminal.result(Connection.open(terminal).call(api -> api.createToken(holder)));
      return 0;
    }
  }
}
