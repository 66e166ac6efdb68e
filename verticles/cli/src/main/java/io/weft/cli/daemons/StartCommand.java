package io.weft.cli.daemons;

import io.weft.api.Refusal;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Logging;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Foreground;
import io.weft.server.NodeManagerDaemon;
import io.weft.server.ResourceManagerDaemon;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "start",
    description = "Run one daemon of a cluster, in the foreground.",
    subcommands = {
      StartCommand.Manager.class,
      StartCommand.Witness.class,
      StartCommand.NodeManager.class
    })
public final class StartCommand {
  @Command(name = "rm", description = "Run a ResourceManager.")
  static final class Manager implements Subcommand {
    @Option(
        names = "--config",
        required = true,
        paramLabel = "FILE",
        description = "Its settings; see config/rm.yaml.")
    Path config;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      throw serve(config, false, terminal, teardown);
    }
  }

  @Command(
      name = "witness",
      description =
          "Run the third vote beside two ResourceManagers. It keeps the journal, and never schedules.")
  static final class Witness implements Subcommand {
    @Option(
        names = "--config",
        required = true,
        paramLabel = "FILE",
        description = "Its settings, which are those of config/rm.yaml.")
    Path config;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      throw serve(config, true, terminal, teardown);
    }
  }

  @Command(
      name = "nm",
      description = "Run a NodeManager. Stopping it leaves its containers running.")
  static final class NodeManager implements Subcommand {
    @Option(
        names = "--config",
        required = true,
        paramLabel = "FILE",
        description = "Its settings; see config/nm.yaml.")
    Path config;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      Logging.forDaemon();
      Foreground foreground = new Foreground(teardown);
      String id = NodeManagerDaemon.startClustered(config, teardown, terminal::notice);
      terminal.result("ready " + id);
      throw foreground.awaitFailure();
    }
  }

  /** Runs a ResourceManager or a witness. Returns only after a fatal error. */
  private static Refusal serve(Path config, boolean witness, Terminal terminal, Teardown teardown)
      throws IOException, InterruptedException {
    Logging.forDaemon();
    Foreground foreground = new Foreground(teardown);
    ResourceManagerDaemon daemon =
        ResourceManagerDaemon.startClustered(config, witness, teardown, foreground::fail);
    terminal.notice("an administrator's token is in " + daemon.adminTokenFile());
    terminal.result("ready " + daemon.url());
    return foreground.awaitFailure();
  }
}
