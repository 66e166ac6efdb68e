package io.weft.cli;

import io.weft.cli.daemon.ClusterFiles;
import io.weft.cli.daemon.Installation;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.Network;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    sortOptions = false,
    description =
        "Make the keys, certificates and settings for a cluster. Run it on the ResourceManager's host.")
final class InitCommand implements Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "FOLDER",
      description = "Where to put them. Default: WEFT_HOME.")
  @Nullable Path folder;

  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description = "Where the other hosts reach this one. Default: loopback, for this host alone.")
  String host = Network.LOOPBACK;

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

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Path target = folder == null ? Installation.home() : folder.toAbsolutePath().normalize();
    new ClusterFiles(cluster, host, port).writeTo(target);
    terminal.result(
        Terminal.printable(
            "The cluster's files are in " + target + ". Keep them secret, but for ca.pem."));
    terminal.result(
        """
          rm.yaml      on this host:  weft start rm --config rm.yaml
          nm.yaml      copy it to each host that runs containers:  weft start nm --config nm.yaml
          client.yaml  an administrator's settings, for WEFT_HOME on any machine
          ca.pem       the certificate that curl and browsers have to trust\
        """);
    if (Network.isLoopback(host)) {
      terminal.notice("only this host can join; for a cluster of several, give --host");
    }
    return 0;
  }
}
