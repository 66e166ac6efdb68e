package io.weft.cli.admin;

import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.QueueListings;
import io.weft.cli.terminal.Terminal;
import io.weft.engine.scenario.Result;
import io.weft.engine.scenario.Scenario;
import io.weft.engine.scenario.ScenarioRunner;
import io.weft.protocol.document.Documents;
import io.weft.server.Installation;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "simulate",
    description = "Show what a queue file gives some apps, without a cluster.")
public final class SimulateCommand implements Subcommand {
  @Parameters(
      paramLabel = "FILE",
      description = "A scenario: the queue file's text, nodes and apps.")
  Path file;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Result result =
        ScenarioRunner.play(
            Scenario.of(file.toString(), Documents.read(file)), Installation.plugins());
    if (result instanceof Result.ConfigError error) {
      terminal.notice(error.reason());
    } else if (result instanceof Result.Granted granted) {
      terminal.warnings(granted.warnings());
    }
    format.print(terminal, result, QueueListings::simulated);
    return 0;
  }
}
