package io.weft.cli.apps;

import io.weft.api.AppState;
import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.AppReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "kill", description = "Stop an app, and wait until its containers have ended.")
public final class KillCommand implements Subcommand {
  @Parameters(paramLabel = "APP", description = APP)
  String app;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    Connection cluster = Connection.open(terminal);
    // Use the id, because a repeated call could find another app under the same name.
    String id = cluster.call(api -> api.app(app, null)).id().toString();
    cluster.call(api -> api.kill(id));
    AppReport ended = new AppWatch(cluster, terminal, id).follow(update -> {});
    terminal.notice(
        id
            + (ended.state() == AppState.KILLED
                ? " was killed"
                : " had already " + ended.state().name().toLowerCase(Locale.ROOT)));
    if (ended.scheduledTime() != null) {
      terminal.notice(
          "that was one run of a schedule; 'weft schedules pause' or 'delete' stops the later ones");
    }
    return 0;
  }
}
