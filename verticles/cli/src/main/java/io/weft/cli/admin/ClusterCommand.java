package io.weft.cli.admin;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.cli.client.Connection;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Disk;
import io.weft.protocol.report.ClusterReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.ClusterRecovery;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "cluster",
    description = "Show the ResourceManagers, and whether one could take over.",
    subcommands = {
      ClusterCommand.Failover.class,
      ClusterCommand.Remove.class,
      ClusterCommand.BackUp.class,
      ClusterCommand.Restore.class,
      ClusterCommand.Recover.class
    })
public final class ClusterCommand implements Subcommand {
  private static final String CONFIG =
      "The settings of the ResourceManager, which must be stopped.";

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(terminal, Connection.open(terminal).call(ApiClient::cluster), Listings::cluster);
    return 0;
  }

  @Command(
      name = "failover",
      description = "Make a standby the active ResourceManager. Containers keep running.")
  static final class Failover implements Subcommand {
    @Completes(Candidates.MANAGERS)
    @Option(
        names = "--to",
        paramLabel = "ID",
        description = "Which one. Default: the one that lags least.")
    @Nullable String successor;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Connection cluster = Connection.open(terminal);
      long epoch = cluster.call(ApiClient::cluster).epoch();
      ClusterReport after = cluster.call(api -> api.operator().failOver(successor, epoch));
      String active = after.active().map(ClusterReport.Manager::id).orElse("none");
      terminal.notice(active + " is active at epoch " + after.epoch());
      return 0;
    }
  }

  @Command(
      name = "remove",
      description =
          "Take a ResourceManager or witness out of the cluster, whether it is up or down. The active one hands over first.")
  static final class Remove implements Subcommand {
    @Completes(Candidates.MANAGERS)
    @Parameters(paramLabel = "ID", description = "As 'weft cluster' shows it.")
    String id;

    @Option(
        names = "--force",
        description =
            "Go on although uploads may be lost with it. The majority is never put at risk.")
    boolean force;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      List<String> rest =
          Connection.open(terminal)
              .call(api -> api.operator().removeMember(id, force))
              .resourceManagers()
              .stream()
              .map(ClusterReport.Manager::id)
              .toList();
      terminal.notice(
          id
              + " is removed, which leaves "
              + String.join(", ", rest)
              + "; stop its daemon, if that still runs");
      switch (rest.size()) {
        case 4 ->
            terminal.notice(
                "four voters survive the loss of one, as three do; remove another, or add a fifth");
        case 2 ->
            terminal.notice(
                "two voters survive no loss, since a majority needs both; add a third, or remove another");
        case 1 -> terminal.notice("a lone ResourceManager has no standby");
        default -> {}
      }
      return 0;
    }
  }

  @Command(
      name = "backup",
      description = "Save the state and the uploads of a running cluster. Keep its key apart.")
  static final class BackUp implements Subcommand {
    @Parameters(
        paramLabel = "FILE",
        description = "The zip to write. It replaces another only once it is whole.")
    Path file;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Path target = file.toAbsolutePath();
      Path folder = target.getParent();
      if (folder == null || !Files.isDirectory(folder) || Files.isDirectory(target)) {
        throw Refusal.invalid(file + ": name a file in a folder that exists");
      }
      Connection cluster = Connection.open(terminal);
      Path draft = Files.createTempFile(folder, ".draft", null);
      teardown.add(() -> Files.deleteIfExists(draft));
      cluster.call(
          api ->
              api.operator()
                  .backUp(
                      draft,
                      (fetched, due) -> terminal.progress("fetching the backup", fetched, due)));
      terminal.clearProgress();
      Disk.commit(draft, target);
      terminal.notice("wrote " + file + " (" + Sizes.format(Files.size(target)) + ")");
      return 0;
    }
  }

  @Command(
      name = "restore",
      description = "Begin a cluster anew from a backup, on one of its ResourceManagers.")
  static final class Restore implements Subcommand {
    @Parameters(paramLabel = "FILE", description = "From 'weft cluster backup'.")
    Path file;

    @Option(names = "--config", required = true, paramLabel = "FILE", description = CONFIG)
    Path config;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      new ClusterRecovery(config, teardown, terminal::notice).fromBackup(file);
      return 0;
    }
  }

  @Command(
      name = "recover",
      description =
          "Begin a cluster anew from what one ResourceManager's journal still holds, when that is damaged or the majority is gone for good.")
  static final class Recover implements Subcommand {
    @Option(names = "--config", required = true, paramLabel = "FILE", description = CONFIG)
    Path config;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      new ClusterRecovery(config, teardown, terminal::notice).fromJournal();
      return 0;
    }
  }
}
