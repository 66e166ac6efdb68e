package io.weft.cli.admin;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.protocol.Caller;
import io.weft.protocol.report.TokenReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "token",
    description = "Manage users' tokens.",
    subcommands = {
      TokenCommand.Create.class,
      TokenCommand.ListTokens.class,
      TokenCommand.Revoke.class
    })
public final class TokenCommand {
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
        description = "'user', 'admin', or 'monitor' for Prometheus. Default: user.")
    String role = "user";

    @Option(
        names = {"--expires", "--ttl"},
        paramLabel = "TIME",
        converter = Converters.Time.class,
        description = "How long it holds, such as 30d. Default: until it is revoked.")
    @Nullable Duration life;

    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Caller holder = new Caller(user, groups, Caller.Role.parse(role));
      format.print(
          terminal,
          Connection.open(terminal).call(api -> api.operator().createToken(holder, life)),
          TokenReport::token);
      return 0;
    }
  }

  @Command(
      name = "list",
      description =
          "List the tokens that were made or used, and have not expired. An administrator sees every user's.")
  static final class ListTokens implements Subcommand {
    @Option(names = "--user", paramLabel = "USER", description = "Only this user's.")
    @Nullable String user;

    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      format.print(
          terminal,
          Connection.open(terminal).call(api -> api.operator().tokens(user)),
          UserListings::tokens);
      return 0;
    }
  }

  @Command(
      name = "revoke",
      description = "End one token, or all of a user's. Their apps keep running.")
  static final class Revoke implements Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "TOKEN",
        description = "The token, or its id as 'weft token list' or the audit log has it.")
    @Nullable String token;

    @Option(
        names = "--user",
        paramLabel = "USER",
        description = "End all that this user has been given so far.")
    @Nullable String user;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      if ((token == null) == (user == null)) {
        throw Refusal.invalid("give a token or --user, and not both");
      }
      terminal.notice(
          "revoked "
              + Connection.open(terminal)
                  .call(api -> api.operator().revoke(token, user))
                  .subject());
      return 0;
    }
  }
}
