package io.weft.cli.apps;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.SpecText;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "spec",
    description = "Print an app's spec in force as YAML, with its secrets hidden.")
public final class SpecCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Option(names = "--json", description = "Print JSON.")
  boolean json;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    byte[] spec = Connection.open(terminal).call(api -> api.specs().show(app)).getBytes();
    terminal.result(json ? SpecText.json(spec) : SpecText.yaml(spec));
    return 0;
  }
}
