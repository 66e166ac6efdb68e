package io.weft.cli.services;

import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.EndpointListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.EndpointReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "endpoints",
    description = "List the addresses of an app's services, and of their instances.")
public final class EndpointsCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Option(
      names = "--watch",
      description =
          "Print the list again at each change, until the app ends. With --json, each list is one line.")
  boolean watch;

  @Mixin OutputFormat format;

  private @Nullable List<EndpointReport> printed;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    if (watch) {
      terminal.watchReader(teardown);
      new AppWatch(cluster, terminal, app)
          .followQuietly(update -> printIfChanged(cluster, terminal, update));
    } else {
      format.print(terminal, cluster.call(api -> api.endpoints(app)), EndpointListings::table);
    }
    return 0;
  }

  private void printIfChanged(Connection cluster, Terminal terminal, AppUpdate update) {
    List<EndpointReport> endpoints =
        cluster.call(api -> api.endpoints(update.app().id().toString()));
    if (update.last()) {
      terminal.stopWatchingReader();
    }
    if (!endpoints.equals(printed)) {
      String gap = printed == null ? "" : "\n";
      format.printNext(terminal, endpoints, all -> gap + EndpointListings.table(all));
      printed = endpoints;
    }
  }
}
