package io.weft.cli.client;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.api.Usage;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.RolloutReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Builds the reports of a service named web, whose containers have each printed two bytes. */
final class ServiceReports {
  static final int LOG_BYTES = 2;

  private final List<ContainerReport> containers = new ArrayList<>();

  void add(String name, int index, int count, String state) {
    boolean ready = state.equals("READY");
    containers.add(
        new ContainerReport(
            new ContainerId(1, containers.size() + 1),
            "task",
            new Task(name, index, count, 1),
            "node-" + index,
            ready ? ContainerState.RUNNING : ContainerState.valueOf(state),
            null,
            ready,
            null,
            Map.of(),
            null,
            null,
            null,
            null,
            Resources.NONE,
            new Usage(0, 0, 0, LOG_BYTES, 0),
            0,
            null,
            null,
            null));
  }

  AppReport app(int instances) {
    RolloutReport rollout =
        new RolloutReport(
            1,
            1,
            1,
            null,
            List.of(new RolloutReport.Service("web", 1, instances, 0, 0, null)),
            null,
            null);
    return new AppReport(
        new AppId(1),
        "shop",
        "ann",
        null,
        "root",
        0,
        "service",
        AppState.RUNNING,
        0,
        null,
        null,
        "",
        Resources.NONE,
        new AppReport.TaskCounts(instances, 0, 0, 0, 0),
        null,
        rollout,
        null,
        null,
        null,
        containers,
        null,
        null,
        null,
        null);
  }
}
