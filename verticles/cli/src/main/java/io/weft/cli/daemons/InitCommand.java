package io.weft.cli.daemons;

import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Network;
import io.weft.server.ClusterFiles;
import io.weft.server.Installation;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    sortOptions = false,
    description = "Make the keys, certificates and settings for a cluster.")
public final class InitCommand implements Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FOLDER",
      description = "Where to put them. Default: WEFT_HOME.")
  @Nullable Path folder;

  @Option(
      names = {"--host", "--hosts"},
      split = ",",
      paramLabel = "ADDRESS",
      description =
          "Where the others reach each ResourceManager's host. Default: loopback, for this host alone.")
  List<String> hosts = List.of(Network.LOOPBACK);

  @Option(
      names = "--witness",
      paramLabel = "ADDRESS",
      description = "The host of the third vote, beside two ResourceManagers.")
  @Nullable String witness;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The API's port. The daemons take the next two as well. Default: 7700.")
  int port = Network.DEFAULT_HTTP_PORT;

  @Option(
      names = "--cluster",
      paramLabel = "NAME",
      description = "The cluster's name. Default: weft.")
  String cluster = "weft";

  @Option(
      names = "--data",
      paramLabel = "FOLDER",
      description =
          "Where each host keeps its daemons' data, such as /var/lib/weft. Default: beside the settings.")
  Path data = Path.of("");

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Path target = folder == null ? Installation.home() : folder.toAbsolutePath().normalize();
    ClusterFiles files = new ClusterFiles(cluster, hosts, witness, port, data);
    files.writeTo(target);
    terminal.result(
        Terminal.printable(
            "The cluster's files are in " + target + ". Keep them secret, but for ca.pem."));
    for (ClusterFiles.Member member : files.members()) {
      String file = member.stem() + ".yaml";
      terminal.result(
          "  %-12s on %s:  weft start %s --config %s"
              .formatted(file, member.host(), member.kind(), file));
    }
    terminal.result(
        """
          nm.yaml      copy it to each host that runs containers:  weft start nm --config nm.yaml
          client.yaml  an administrator's settings, for WEFT_HOME on any machine
          ca.pem       the certificate that curl and browsers have to trust\
        """);
    if (Network.isLoopback(files.members().get(0).host())) {
      terminal.notice("only this host can join; for a cluster of several, give --host");
    }
    return 0;
  }
}
