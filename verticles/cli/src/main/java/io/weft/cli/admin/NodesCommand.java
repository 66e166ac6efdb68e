package io.weft.cli.admin;

import static java.util.stream.Collectors.joining;

import io.weft.api.AppId;
import io.weft.api.Durations;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.NodeReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "nodes",
    description = "List the nodes, what they offer and what is allocated.",
    subcommands = {NodesCommand.Drain.class, NodesCommand.Resume.class, NodesCommand.Forget.class})
public final class NodesCommand implements Subcommand {
  private static final String NODE = "A node's id.";

  @Mixin OutputFormat format;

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

    @Option(
        names = "--wait",
        description =
            "Wait until the node is empty and no app needs its data, or until the deadline.")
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
      if (!report.volumes().isEmpty()) {
        terminal.notice(
            "the volume(s) %s hold the drain up: their instances cannot move, so they serve until the deadline, and then wait for %s"
                .formatted(String.join(", ", report.volumes()), node));
      }
      if (waits) {
        report = awaitDrained(cluster, terminal, report);
      }
      boolean draining = report.state() == NodeReport.State.DRAINING;
      terminal.notice(
          node
              + (draining
                  ? " is draining, for at most " + Durations.format(deadline)
                  : " is drained")
              + "; 'weft nodes resume' gives it work again");
      if (!report.dataOf().isEmpty()) {
        terminal.notice(dataNotice(report));
      }
      return 0;
    }

    private NodeReport awaitDrained(Connection cluster, Terminal terminal, NodeReport first) {
      NodeReport report = first;
      List<AppId> named = List.of();
      while (report.state() == NodeReport.State.DRAINING) {
        if (!named.containsAll(report.dataOf())) {
          named = report.dataOf();
          terminal.notice(node + " is draining: " + report.reason());
        }
        terminal.progress(node + ": " + report.reason());
        LockSupport.parkNanos(POLL.toNanos());
        report =
            cluster.call(ApiClient::nodes).stream()
                .filter(each -> each.id().equals(node) && each.drainDeadlineMillis() != null)
                .findFirst()
                .orElseThrow(() -> Refusal.failed(node + " was resumed meanwhile"));
      }
      return report;
    }

    private String dataNotice(NodeReport report) {
      String apps = report.dataOf().stream().map(AppId::toString).collect(joining(", "));
      return "stopping " + node + " now would lose data that " + apps + " may still need";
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

  @Command(
      name = "forget",
      description =
          "Take a lost or stopped node off the list. Its containers run elsewhere at once.")
  static final class Forget implements Subcommand {
    /** A takeover begins the wait anew, so one wait may not be enough. */
    private static final int MAX_WAITS = 5;

    @Parameters(paramLabel = "NODE", description = NODE)
    String node;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      int lost = forgetOnceSafe(Connection.open(terminal), terminal).containers();
      terminal.notice(
          node
              + " is forgotten"
              + (lost == 0
                  ? ""
                  : lost == 1
                      ? ", and its container is lost"
                      : ", and its " + lost + " containers are lost")
              + "; it joins again if its NodeManager starts");
      return 0;
    }

    private NodeReport forgetOnceSafe(Connection cluster, Terminal terminal) {
      for (int waits = 0; ; waits++) {
        try {
          return cluster.call(api -> api.operator().forget(node));
        } catch (Refusal refusal) {
          if (waits == MAX_WAITS || refusal.retryAfter().isEmpty()) {
            throw refusal;
          }
          terminal.notice("waiting: " + refusal.getMessage());
          LockSupport.parkNanos(refusal.retryAfter().get().toNanos());
        }
      }
    }
  }
}
