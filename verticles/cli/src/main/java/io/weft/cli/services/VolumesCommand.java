package io.weft.cli.services;

import io.weft.cli.client.Connection;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.VolumeListings;
import io.weft.protocol.report.VolumeReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "volumes",
    description = "List your volumes and those of your groups. An administrator sees all.",
    subcommands = VolumesCommand.Delete.class)
public final class VolumesCommand implements Subcommand {
  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(
        terminal,
        Connection.open(terminal).call(api -> api.operator().volumes()),
        VolumeListings::volumes);
    return 0;
  }

  @Command(name = "delete", description = "Delete a volume with all its data.")
  static final class Delete implements Subcommand {
    @Completes(Candidates.VOLUMES)
    @Parameters(
        paramLabel = "NAME",
        description = "A volume's name, such as shop.db.0.data, or its id.")
    String name;

    @Option(
        names = "--force",
        description =
            "Delete it although its app still needs it. The instance starts on an empty volume.")
    boolean force;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Connection cluster = Connection.open(terminal);
      List<VolumeReport> named =
          cluster.call(api -> api.operator().volumes()).stream()
              .filter(each -> each.name().equals(name) || each.id().equals(name))
              .toList();
      // The call goes by id, because a repeated call could find a new volume under the same name.
      // A name that matches none or several is sent as it is, for the cluster's refusal.
      VolumeReport deleted;
      if (named.size() == 1) {
        deleted = named.get(0);
        cluster.delete(api -> api.operator().deleteVolume(deleted.id(), force));
      } else {
        deleted = cluster.call(api -> api.operator().deleteVolume(name, force));
      }
      terminal.notice(
          deleted.name()
              + " was deleted"
              + (deleted.state() == VolumeReport.State.UNREACHABLE
                  ? "; its files are removed when " + deleted.node() + " returns"
                  : ""));
      return 0;
    }
  }
}
