package io.weft.cli.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.Task;
import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.JobListings;
import io.weft.cli.terminal.Listings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.GroupSummary;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Show an app and its containers.")
public final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Option(names = "--all", description = "List the tasks that have succeeded in a large job too.")
  boolean all;

  @Option(names = "--failed", description = "List only the tasks that have failed.")
  boolean onlyFailed;

  @Option(
      names = "--failed-items",
      description = "Print the item of each task that has failed, one on a line.")
  boolean onlyItems;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    AppReport report = cluster.appWithAllContainers(app);
    if (onlyItems) {
      List<String> items = failedItems(cluster, report);
      if (format.isJson() || !items.isEmpty()) {
        format.print(terminal, items, lines -> String.join("\n", lines));
      }
    } else if (onlyFailed) {
      format.print(terminal, GroupSummary.failedTasks(report), JobListings::failedTasks);
    } else {
      format.print(terminal, report, shown -> Listings.status(shown, all));
    }
    return 0;
  }

  /** An exit has only the beginning of its item, so the items come from the group's own file. */
  private static List<String> failedItems(Connection cluster, AppReport report) {
    Map<String, List<String>> byGroup = new HashMap<>();
    List<String> failed = new ArrayList<>();
    for (ContainerReport attempt : GroupSummary.failedTasks(report)) {
      Task task = requireNonNull(attempt.task());
      List<String> items =
          byGroup.computeIfAbsent(
              task.name(), group -> cluster.call(api -> api.jobs().items(report.id(), group)));
      if (task.index() < items.size()) {
        failed.add(items.get(task.index()));
      }
    }
    return failed;
  }
}
