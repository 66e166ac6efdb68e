package io.weft.cli.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "stack", description = "Print the threads of an app's JVMs.")
public final class StackCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "CONTAINER",
      description = "One of its containers. Default: all that run.")
  @Nullable String container;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    AppReport report = cluster.appWithAllContainers(app);
    List<ContainerReport> running =
        requireNonNull(report.containers()).stream()
            .filter(each -> each.task() != null && each.state() == ContainerState.RUNNING)
            .filter(each -> container == null || each.id().toString().equals(container))
            .toList();
    if (running.isEmpty()) {
      throw Refusal.notFound(
          report.id()
              + " has no running container"
              + (container == null ? "" : " '" + container + "'")
              + "; see 'weft status'");
    }
    int status = 0;
    for (ContainerReport each : running) {
      try {
        String threads = cluster.call(api -> api.threads(report.id(), each.id())).text();
        terminal.result(
            Terminal.printable("== " + each.id() + ": " + each.task() + " on " + each.node())
                + "\n"
                + threads);
      } catch (Refusal refusal) {
        terminal.notice(refusal.getMessage());
        status = FAILED;
      }
    }
    return status;
  }
}
