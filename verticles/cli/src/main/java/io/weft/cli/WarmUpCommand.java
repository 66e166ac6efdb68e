package io.weft.cli;

import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
    name = "warm-up",
    description =
        "Make this installation's JVMs start sooner. Run it again after moving it, or changing its JDK.")
final class WarmUpCommand implements Subcommand {
  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Rehearsal rehearsal = new Rehearsal(teardown);
    terminal.notice("rehearsing a job, a daemon and a verticle; this can take a minute");
    rehearsal.writeArchives();
    return 0;
  }
}
