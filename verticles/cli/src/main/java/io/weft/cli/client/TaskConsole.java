package io.weft.cli.client;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Refusal;
import io.weft.cli.terminal.RawTerminal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Connects this command's terminal to the one on which an app's only task runs. */
final class TaskConsole {
  private final Connection cluster;
  private final Terminal terminal;
  private final AppId app;
  private @Nullable ContainerId started;

  TaskConsole(Connection cluster, Terminal terminal, AppId app) {
    this.cluster = cluster;
    this.terminal = terminal;
    this.app = app;
  }

  /** Returns the app's exit code, which also tells of a timeout or a kill. */
  int run(Teardown teardown) throws IOException, InterruptedException {
    AppWatch watch = new AppWatch(cluster, terminal, app.toString());
    watch.followUntil(this::noteStart);
    ContainerId container = started;
    if (container != null) {
      ExecRequest request = new ExecRequest(List.of(), RawTerminal.describe());
      ExecSocket socket = cluster.call(api -> api.exec(app.toString(), container.toString()));
      new SessionClient(socket, terminal).run(request, teardown);
      socket.abort();
      watch.followUntil(update -> refuseRestart(update, container));
    }
    return watch.awaitEnd();
  }

  private boolean noteStart(AppUpdate update) {
    started =
        update.containers().stream()
            .filter(each -> each.task() != null && each.state() == ContainerState.RUNNING)
            .map(ContainerReport::id)
            .findFirst()
            .orElse(null);
    return started != null;
  }

  /** The cluster would start the task again, but what was typed is gone. */
  private static boolean refuseRestart(AppUpdate update, ContainerId attached) {
    for (ContainerReport each : update.containers()) {
      if (each.id().equals(attached) && each.cause() != null && each.cause().isClustersDoing()) {
        throw Refusal.failed(
            "the task " + each.message() + ", and a task on a terminal is not started again");
      }
    }
    return false;
  }
}
