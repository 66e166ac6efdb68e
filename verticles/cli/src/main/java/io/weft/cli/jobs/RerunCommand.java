package io.weft.cli.jobs;

import io.weft.api.AppId;
import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.SubmitReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.UUID;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "rerun", description = "Submit an ended job again, and print the new app's id.")
public final class RerunCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Option(
      names = "--failed",
      description = "Run only the tasks that did not succeed, and keep the others' outputs.")
  boolean onlyFailed;

  @Option(names = "--wait", description = "Wait for the tasks and exit with their code.")
  boolean waits;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    // Use the id, because a repeated call would find the new app under the same name.
    AppId ended = cluster.call(api -> api.app(app, null)).id();
    String key = UUID.randomUUID().toString();
    SubmitReport rerun = cluster.call(api -> api.jobs().rerun(ended, onlyFailed, key));
    String id = rerun.id().toString();
    if (rerun.changes().isEmpty()) {
      String what = onlyFailed ? "only what did not succeed in " : "all of ";
      terminal.notice(id + " repeats " + what + ended);
    }
    rerun.changes().forEach(group -> terminal.notice(id + " repeats " + group));
    rerun.notes().forEach(terminal::notice);
    terminal.result(id);
    return waits ? new AppWatch(cluster, terminal, id).awaitEnd() : 0;
  }
}
