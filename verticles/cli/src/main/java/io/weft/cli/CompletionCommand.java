package io.weft.cli;

import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "completion", description = "Print the completion script for bash and zsh.")
final class CompletionCommand implements Subcommand {
  @Spec CommandSpec spec;

  @Override
  public int run(Terminal terminal, Teardown teardown) {
    terminal.result(AutoComplete.bash("weft", spec.root().commandLine()));
    return 0;
  }
}
