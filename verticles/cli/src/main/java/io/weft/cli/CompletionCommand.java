package io.weft.cli;

import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(name = "completion", description = "Print the completion script for bash and zsh.")
final class CompletionCommand implements Subcommand {
  @Override
  public int run(Terminal terminal, Teardown teardown) {
    terminal.result(AutoComplete.bash("weft", Main.parserFor()));
    return 0;
  }
}
