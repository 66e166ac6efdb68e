package io.weft.cli.daemons;

import static java.util.stream.Collectors.joining;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import io.weft.server.doctor.Check;
import io.weft.server.doctor.ClusterChecks;
import io.weft.server.doctor.Firewall;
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
    description =
        "Check this host, its daemons' settings and the cluster, and print the firewall rules.")
public final class DoctorCommand implements Subcommand {
  private record Report(List<Check> checks, String firewall) {}

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A daemon's settings. Default: this host's in /etc/weft, or else in WEFT_HOME.")
  List<Path> configs = new ArrayList<>();

  @Option(names = "--firewall", description = "Print only the rules, for nft -f.")
  boolean onlyFirewall;

  @Option(
      names = "--allow",
      split = ",",
      paramLabel = "ADDRESS",
      description =
          "Further hosts or networks of the cluster, such as 10.0.0.0/24. A node cannot join until it is allowed.")
  List<String> allowed = new ArrayList<>();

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
    String rules = Firewall.of(daemons, cluster.hosts(), allowed).rules();
    if (onlyFirewall) {
      terminal.result(rules);
      return 0;
    }
    List<Check> checks = new ArrayList<>(HostChecks.of(daemons));
    checks.addAll(cluster.run());
    format.print(
        terminal,
        new Report(checks, rules),
        report ->
            checks.stream().map(Check::toString).map(Terminal::printable).collect(joining("\n"))
                + "\n\n"
                + rules);
    return checks.stream().anyMatch(check -> check.verdict() == Check.Verdict.FAIL) ? FAILED : 0;
  }
}
