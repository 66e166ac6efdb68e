package io.weft.cli;

import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.daemon.Teardown;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.NodeReport;
import io.weft.sdk.internal.ApiClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "nodes",
    description = "List the nodes, what they offer and what is allocated.",
    subcommands = {NodesCommand.Drain.class, NodesCommand.Resume.class})
final class NodesCommand implements Subcommand {
  private static final String NODE = "A node's id.";

  @Mixin Format format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(terminal, Connection.open(terminal).call(ApiClient::nodes), Listings::nodes);
    return 0;
  }

  @Command(
      name = "drain",
      description = "Empty a node: services move now, and tasks may finish until the deadline.")
  static final class Drain implements Subcommand {
    private static final Duration POLL = Duration.ofMillis(200);

    @Parameters(paramLabel = "NODE", description = NODE)
    String node;

    @Option(
        names = "--deadline",
        paramLabel = "TIME",
        converter = Converters.Time.class,
        description = "When what is left is stopped, to run elsewhere. Default: 5m.")
    Duration deadline = Duration.ofMinutes(5);

    @Option(names = "--wait", description = "Wait until the node is empty.")
    boolean waits;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Connection cluster = Connection.open(terminal);
      NodeReport report = cluster.call(api -> api.operator().drain(node, deadline));
      if (report.containers() > 0
          && cluster.call(ApiClient::nodes).stream()
              .noneMatch(each -> each.state() == NodeReport.State.HEALTHY)) {
        terminal.notice(
            "no other node takes work, so what runs there will be down after the deadline");
      }
      while (waits && report.containers() > 0) {
        terminal.progress(node + " still has " + report.containers() + " containers");
        LockSupport.parkNanos(POLL.toNanos());
        report =
            cluster.call(ApiClient::nodes).stream()
                .filter(each -> each.id().equals(node) && each.drainDeadlineMillis() != null)
                .findFirst()
                .orElseThrow(() -> Refusal.failed(node + " was resumed meanwhile"));
      }
      terminal.notice(
          node
              + (report.containers() == 0
                  ? " is drained"
                  : " is draining, for at most " + Durations.format(deadline))
              + "; 'weft nodes resume' gives it work again");
      return 0;
    }
  }

  @Command(
      name = "resume",
      description = "Let a node that is drained or set aside take work again.")
  static final class Resume implements Subcommand {
    @Parameters(paramLabel = "NODE", description = NODE)
    String node;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      NodeReport report = Connection.open(terminal).call(api -> api.operator().resume(node));
      terminal.notice(node + " is " + report.state());
      return 0;
    }
  }
}
