package io.weft.cli;

import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.ClusterNames;
import io.weft.cli.completion.CompletionScript;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "completion", description = "Print the completion script for bash and zsh.")
final class CompletionCommand implements Subcommand {
  @Option(
      names = "--list",
      paramLabel = "KIND",
      description =
          "Print instead the names that the script offers, such as those of 'apps' or 'nodes'.")
  @Nullable Candidates kind;

  @Option(
      names = "--app",
      paramLabel = "APP",
      description = "Whose 'containers' or 'tasks' to list.")
  String app = "last";

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    if (kind == null) {
      terminal.result(CompletionScript.of(Main.parserFor().getCommandSpec()).stripTrailing());
    } else {
      ClusterNames.list(kind, app, terminal).forEach(terminal::result);
    }
    return 0;
  }
}
