package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.Converters;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.AppSelection;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "apps", description = "List the live and finished apps.")
public final class AppsCommand implements Subcommand {
  @Option(names = "--user", paramLabel = "USER", description = "Only this user's apps.")
  @Nullable String user;

  @Completes(Candidates.APP_NAMES)
  @Option(names = "--name", paramLabel = "NAME", description = "Only the apps of this name.")
  @Nullable String name;

  @Option(
      names = "--state",
      paramLabel = "STATE",
      split = ",",
      description = "Only those that are pending, running, succeeded, failed or killed.")
  List<String> states = new ArrayList<>();

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "Only those submitted in this time, such as 7d.")
  @Nullable Duration since;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    AppSelection selection = new AppSelection(user, name, states, since);
    format.print(
        terminal,
        Connection.open(terminal).call(api -> api.jobs().find(selection)),
        Listings::apps);
    return 0;
  }
}
