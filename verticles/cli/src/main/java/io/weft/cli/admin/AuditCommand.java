package io.weft.cli.admin;

import io.vertx.core.Future;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cli.terminal.UserListings;
import io.weft.protocol.report.AuditReport;
import io.weft.protocol.report.ClusterReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "audit",
    description =
        "Show the latest changes and refusals, from all ResourceManagers. Only an administrator may.")
public final class AuditCommand implements Subcommand {
  @Option(names = "--user", paramLabel = "USER", description = "Only this user's.")
  @Nullable String user;

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "How many, up to 10,000. Default: 100.")
  int limit = 100;

  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    Function<ApiClient, Future<List<AuditReport>>> read = api -> api.operator().audit(user, limit);
    Map<String, List<AuditReport>> byManager = new TreeMap<>();
    Consumer<List<AuditReport>> keep =
        lines -> lines.stream().findFirst().ifPresent(first -> byManager.put(first.rm(), lines));
    keep.accept(cluster.call(read));
    for (ClusterReport.Manager manager : cluster.call(ApiClient::cluster).resourceManagers()) {
      try {
        if (manager.role().equals("down")) {
          throw Refusal.unavailable("it is down");
        }
        if (!byManager.containsKey(manager.id()) && manager.url() != null) {
          keep.accept(read.apply(cluster.apiOf(manager.url())).await());
        }
      } catch (Refusal refusal) {
        terminal.notice("the lines of " + manager.id() + " are missing: " + refusal.getMessage());
      }
    }
    List<AuditReport> newestLast =
        new ArrayList<>(
            byManager.values().stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparingLong(AuditReport::atMillis).reversed())
                .limit(limit)
                .toList());
    Collections.reverse(newestLast);
    format.print(terminal, newestLast, UserListings::audit);
    return 0;
  }
}
