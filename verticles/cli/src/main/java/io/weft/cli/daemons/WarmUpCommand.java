package io.weft.cli.daemons;

import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.CdsTraining;
import io.weft.server.Teardown;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
    name = "warm-up",
    description =
        "Make this installation's JVMs start sooner. Run it again after moving it, or changing its JDK.")
public final class WarmUpCommand implements Subcommand {
  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    CdsTraining training = new CdsTraining(teardown);
    terminal.notice("warming up with a job, two daemons and a verticle; this can take a minute");
    training.writeArchives();
    return 0;
  }
}
