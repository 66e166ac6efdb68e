package io.weft.cli.apps;

import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LogPrinter;
import io.weft.cli.client.LogSelection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "logs", description = "Print the output of an app's tasks or instances.")
public final class LogsCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "CONTAINER",
      description = "A container's id, or a task as for --task. Default: all.")
  @Nullable String container;

  @Option(
      names = "--task",
      paramLabel = "TASK",
      description = "Only this group or service, or one task of it, such as load[3] or load/3.")
  @Nullable String task;

  @Option(
      names = {"-n", "--tail"},
      paramLabel = "N",
      description = "Begin with the last N lines of each log.")
  @Nullable Long tail;

  @Option(names = "--prefix", description = "Begin each line with its task's name, in a pipe too.")
  boolean prefix;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the app ends, or the container if one is named.")
  boolean follow;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    if (tail != null && (tail < 0 || tail > Integer.MAX_VALUE)) {
      throw Refusal.invalid(
          "--tail takes a number of lines from 0 to " + Integer.MAX_VALUE + ", not " + tail);
    }
    LogSelection selection = selection();
    LogPrinter logs = new LogPrinter(Connection.open(terminal), terminal, selection, prefix);
    if (follow) {
      terminal.watchReader(teardown);
    }
    return logs.printApp(app, tail, follow) ? 0 : FAILED;
  }

  private LogSelection selection() {
    Optional<ContainerId> id = Optional.ofNullable(container).flatMap(ContainerId::parse);
    if (container == null || id.isPresent()) {
      return new LogSelection(id.orElse(null), task);
    }
    if (task != null) {
      throw Refusal.invalid("'" + container + "' is no container's id, and --task names the task");
    }
    return new LogSelection(null, container);
  }
}
