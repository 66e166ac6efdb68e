package io.weft.cli.admin;

import io.weft.api.Refusal;
import io.weft.api.internal.SecretNames;
import io.weft.cli.client.Connection;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.SecretInput;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.protocol.report.SecretReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Unmatched;

@Command(
    name = "secret",
    description = "Manage stored secrets, which specs name as {secret: NAME}.",
    subcommands = {
      SecretCommand.SetSecret.class,
      SecretCommand.ListSecrets.class,
      SecretCommand.Delete.class
    })
public final class SecretCommand {
  private static final String NAME = "The secret's name.";
  private static final String GROUP = "The secret is this group's, and not your own.";

  @Command(
      name = "set",
      description = "Store standard input as a secret. A single line loses its newline.")
  static final class SetSecret implements Subcommand {
    @Completes(Candidates.SECRETS)
    @Parameters(paramLabel = "NAME", description = NAME)
    String name;

    @Option(names = "--group", paramLabel = "GROUP", description = GROUP)
    @Nullable String group;

    /** The parser's own error would repeat a value that is given as an argument. */
    @Unmatched List<String> unmatched = new ArrayList<>();

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      if (!unmatched.isEmpty()) {
        throw Refusal.invalid(
            "'secret set' takes only a name and --group, and reads the value from standard input");
      }
      SecretNames.check(name);
      Connection cluster = Connection.open(terminal);
      String value = SecretInput.read(name, terminal, teardown);
      SecretReport secret = cluster.call(api -> api.secrets().set(name, group, value));
      terminal.notice("stored " + describe(secret));
      if (!secret.apps().isEmpty()) {
        terminal.notice(
            "it is used by %s; containers that start from here on get the new value, and 'weft restart APP' rolls it out to a service"
                .formatted(String.join(", ", secret.apps())));
      }
      if (!secret.shadowedIn().isEmpty()) {
        terminal.notice(
            "warning: it does not reach %s, where the group's secret of this name comes first; set that one with --group"
                .formatted(String.join(", ", secret.shadowedIn())));
      }
      return 0;
    }
  }

  @Command(
      name = "list",
      description =
          "List your secrets and your groups', without their values. An administrator sees all.")
  static final class ListSecrets implements Subcommand {
    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      format.print(
          terminal,
          Connection.open(terminal).call(api -> api.secrets().list()),
          UserListings::secrets);
      return 0;
    }
  }

  @Command(name = "delete", description = "Delete a secret that no live app uses.")
  static final class Delete implements Subcommand {
    @Completes(Candidates.SECRETS)
    @Parameters(paramLabel = "NAME", description = NAME)
    String name;

    @Option(names = "--group", paramLabel = "GROUP", description = GROUP)
    @Nullable String group;

    @Option(
        names = "--user",
        paramLabel = "USER",
        description = "The secret is this user's. For administrators.")
    @Nullable String user;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      terminal.notice(
          "deleted "
              + describe(
                  Connection.open(terminal).call(api -> api.secrets().delete(name, group, user))));
      return 0;
    }
  }

  private static String describe(SecretReport secret) {
    return "the secret '%s' of %s"
        .formatted(
            secret.name(), secret.group() == null ? secret.user() : "the group " + secret.group());
  }
}
