package io.weft.cli.daemons;

import static java.util.stream.Collectors.joining;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import io.weft.server.doctor.Check;
import io.weft.server.doctor.ClusterChecks;
import io.weft.server.doctor.HostChecks;
import io.weft.server.doctor.InstalledDaemon;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    sortOptions = false,
    description = "Check this host, its daemons' settings and the cluster.")
public final class DoctorCommand implements Subcommand {
  private record Report(List<Check> checks) {}

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A daemon's settings. Default: this host's in /etc/weft, or else in WEFT_HOME.")
  List<Path> configs = new ArrayList<>();

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    List<InstalledDaemon> daemons =
        configs.isEmpty()
            ? InstalledDaemon.ofThisHost()
            : configs.stream().map(InstalledDaemon::read).toList();
    ClusterChecks cluster =
        Connection.discover()
            .map(settings -> new Connection(settings, terminal))
            .map(connection -> ClusterChecks.of(connection.vertx(), connection.api()))
            .orElseGet(ClusterChecks::withoutCluster);
    List<Check> checks = new ArrayList<>(HostChecks.of(daemons));
    checks.addAll(cluster.run());
    format.print(
        terminal,
        new Report(checks),
        report ->
            checks.stream().map(Check::toString).map(Terminal::printable).collect(joining("\n")));
    return checks.stream().anyMatch(check -> check.verdict() == Check.Verdict.FAIL) ? FAILED : 0;
  }
}
