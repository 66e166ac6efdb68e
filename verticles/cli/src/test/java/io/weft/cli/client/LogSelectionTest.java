package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import org.junit.jupiter.api.Test;

class LogSelectionTest {
  private final List<ContainerReport> containers = new ArrayList<>();

  @Test
  void aTaskIsNamedByItsGroupAndOptionallyItsIndex() {
    add("load", 0, 2, "ENDED");
    add("load", 1, 2, "ENDED");
    add("load", 1, 2, "RUNNING");
    add("loader", 0, 1, "RUNNING");

    assertThat(selected("load")).containsExactly(1L, 2L, 3L);
    assertThat(selected("load[1]")).containsExactly(2L, 3L);
    assertThat(selected("load/1")).containsExactly(2L, 3L);
    assertThat(selected("loader")).containsExactly(4L);
    assertThat(selected("loader[0]")).containsExactly(4L);
  }

  @Test
  void aTaskThatHasYetToStartIsAcceptedAndAnUnknownOneGetsTheChoices() {
    add("load", 0, 1000, "RUNNING");
    Map<String, Integer> declared = Map.of("load", 1000, "clean", 1);

    assertThat(List.of("clean", "load[999]"))
        .allSatisfy(task -> new LogSelection(null, task).check(app(0), () -> declared));
    assertThatThrownBy(() -> new LogSelection(null, "load[1000]").check(app(0), () -> declared))
        .hasMessage("app-1 has no task 'load[1000]'; it has clean, load (load[0] to load[999])");
    assertThatThrownBy(
            () -> new LogSelection(new ContainerId(1, 1), "clean").check(app(0), Map::of))
        .hasMessageContaining("has no container c-1-1 of the task 'clean'");
  }

  @Test
  void aTailOfAServiceKeepsOnlyTheEndedInstancesThatNothingHasReplaced() {
    add("web", 0, 3, "ENDED");
    add("web", 1, 3, "ENDED");
    add("web", 2, 3, "ENDED");
    add("web", 0, 2, "READY");
    add("web", 1, 2, "ENDED");
    add("web", 1, 2, "RUNNING");

    assertThat(former(null, 2)).containsExactlyInAnyOrder(1L, 2L, 3L);
    assertThat(former("web[2]", 2)).containsExactlyInAnyOrder(1L, 2L);
    assertThat(new LogSelection(new ContainerId(1, 1), null).formerInstances(app(2))).isEmpty();
  }

  @Test
  void aTailOfASleepingServiceHasItsLastInstance() {
    add("web", 0, 1, "ENDED");
    add("web", 0, 1, "ENDED");

    assertThat(former(null, 0)).containsExactly(1L);
  }

  private List<Long> selected(String task) {
    return app(0).containers().stream()
        .filter(new LogSelection(null, task)::includes)
        .map(each -> each.id().number())
        .toList();
  }

  private List<Long> former(String task, int instances) {
    return new LogSelection(null, task)
        .formerInstances(app(instances)).stream().map(ContainerId::number).toList();
  }

  private void add(String name, int index, int count, String state) {
    boolean ready = state.equals("READY");
    containers.add(
        new ContainerReport(
            new ContainerId(1, containers.size() + 1),
            "task",
            new Task(name, index, count, 1),
            "node",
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
            Usage.NONE,
            0,
            null,
            null));
  }

  private AppReport app(int instances) {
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
        null);
  }
}
