package io.weft.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ContainerId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LogSelectionTest {
  private final ServiceReports reports = new ServiceReports();

  @Test
  void aTaskIsNamedByItsGroupAndOptionallyItsIndex() {
    reports.add("load", 0, 2, "ENDED");
    reports.add("load", 1, 2, "ENDED");
    reports.add("load", 1, 2, "RUNNING");
    reports.add("loader", 0, 1, "RUNNING");

    assertThat(selected("load")).containsExactly(1L, 2L, 3L);
    assertThat(selected("load[1]")).containsExactly(2L, 3L);
    assertThat(selected("load/1")).containsExactly(2L, 3L);
    assertThat(selected("loader")).containsExactly(4L);
    assertThat(selected("loader[0]")).containsExactly(4L);
  }

  @Test
  void aTaskThatHasYetToStartIsAcceptedAndAnUnknownOneGetsTheChoices() {
    reports.add("load", 0, 1000, "RUNNING");
    Map<String, Integer> declared = Map.of("load", 1000, "clean", 1);

    assertThat(List.of("clean", "load[999]"))
        .allSatisfy(task -> new LogSelection(null, task).check(reports.app(0), () -> declared));
    assertThatThrownBy(
            () -> new LogSelection(null, "load[1000]").check(reports.app(0), () -> declared))
        .hasMessage("app-1 has no task 'load[1000]'; it has clean, load (load[0] to load[999])");
    assertThatThrownBy(
            () -> new LogSelection(new ContainerId(1, 1), "clean").check(reports.app(0), Map::of))
        .hasMessageContaining("has no container c-1-1 of the task 'clean'");
  }

  @Test
  void aTailOfAServiceKeepsOnlyTheEndedInstancesThatNothingHasReplaced() {
    reports.add("web", 0, 3, "ENDED");
    reports.add("web", 1, 3, "ENDED");
    reports.add("web", 2, 3, "ENDED");
    reports.add("web", 0, 2, "READY");
    reports.add("web", 1, 2, "ENDED");
    reports.add("web", 1, 2, "RUNNING");

    assertThat(former(null, 2)).containsExactlyInAnyOrder(1L, 2L, 3L);
    assertThat(former("web[2]", 2)).containsExactlyInAnyOrder(1L, 2L);
    assertThat(new LogSelection(new ContainerId(1, 1), null).formerInstances(reports.app(2)))
        .isEmpty();
  }

  @Test
  void aTailOfASleepingServiceHasItsLastInstance() {
    reports.add("web", 0, 1, "ENDED");
    reports.add("web", 0, 1, "ENDED");

    assertThat(former(null, 0)).containsExactly(1L);
  }

  @Test
  void aTailOfAFailingUpdateHasItsLastCrash() {
    reports.add("web", 0, 1, "READY");
    reports.add("web", 0, 1, "ENDED");
    reports.add("web", 0, 1, "ENDED");
    assertThat(former(null, 1)).containsExactly(2L);

    reports.add("web", 0, 1, "READY");
    assertThat(former(null, 1)).containsExactlyInAnyOrder(2L, 3L);
  }

  @Test
  void theMasterIsAcceptedBeforeItHasAContainer() {
    assertThatCode(() -> new LogSelection(null, "master").check(reports.app(1), Map::of))
        .doesNotThrowAnyException();
  }

  private List<Long> selected(String task) {
    return reports.app(0).containers().stream()
        .filter(new LogSelection(null, task)::includes)
        .map(each -> each.id().number())
        .toList();
  }

  private List<Long> former(String task, int instances) {
    return new LogSelection(null, task)
        .formerInstances(reports.app(instances)).stream().map(ContainerId::number).toList();
  }
}
