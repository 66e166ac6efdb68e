package io.weft.protocol.report;

import static io.weft.api.Sizes.GIB;
import static io.weft.api.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.AppState;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.api.When;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job's status says of each group. */
class GroupSummaryTest {
  private static final long FETCH_SECONDS = 600;

  private final List<Container> containers = new ArrayList<>();
  private long nowMillis;

  @ParameterizedTest
  @CsvSource({
    // memory (MiB) and cpus asked; cause, code, seconds, peak (MiB) and cpus used; the advice
    "4096, 1,   EXITED,        0,   60, 300, 1,   512,  ",
    "4096, 1,   EXITED,        0,   60, 1100, 1,     ,  ",
    "256,  1,   EXITED,        0,   60, 2,   0,      ,  ",
    "4096, 8,   EXITED,        0,   2,  3,   0.1,    ,  ",
    "4096, 8,   EXITED,        1,   60, 3,   0.1,    ,  ",
    "256,  1,   OUT_OF_MEMORY, 137, 1,  256, 1,   512,  ",
    "256,  1,   EXITED,        0,   60, 100, 3.8,    , 4",
    "256,  1,   EXITED,        0,   2,  100, 3.8,    ,  ",
    "256,  0.1, EXITED,        0,   60, 100, 0.3,    ,  ",
    "256,  8,   EXITED,        0,   60, 100, 1,      , 2"
  })
  void aSizeIsSuggestedOnlyIfItIsFarOffAndThereIsEvidence(
      long memory,
      double cpus,
      ExitCause cause,
      int code,
      long seconds,
      long peak,
      double used,
      Long suggestedMemory,
      Double suggestedCpus) {
    TaskSpec group = TaskSpec.of("t", 1, Resources.of(memory * MIB, cpus), Launch.of("true"));
    Usage usage = new Usage(0, peak * MIB, (long) (used * seconds * 1000), 0, 0, seconds * 1000);
    run(group, 0, FETCH_SECONDS + seconds, new Exit(cause, code, "ended", usage));

    assertThat(summary(AppState.FAILED, group).get(0).sizing())
        .isEqualTo(
            new SizingReport(
                memory * MIB,
                peak * MIB,
                cpus,
                used,
                suggestedMemory == null ? null : suggestedMemory * MIB,
                suggestedCpus));
  }

  @Test
  void aTaskThatWasNeverSampledIsNoEvidence() {
    TaskSpec group = TaskSpec.of("t", 2, Resources.of(4 * GIB, 1), Launch.of("true"));
    run(group, 0, 60, exited(0));
    assertThat(summary(AppState.SUCCEEDED, group).get(0).sizing()).isNull();

    run(group, 1, 60, new Exit(ExitCause.EXITED, 0, "ended", new Usage(0, MIB, 0, 0, 0, 60_000)));
    assertThat(summary(AppState.SUCCEEDED, group).get(0).sizing().suggestedMemoryBytes()).isNull();
  }

  @Test
  void aTaskHasFailedIfItsLatestAttemptHas() {
    TaskSpec group = group("t", 5);
    run(group, 3, 1, exited(1).withItem("early"));
    run(group, 0, 1, exited(1));
    run(group, 0, 1, exited(0));
    run(group, 1, 1, Exit.of(ExitCause.KILLED, 137, "was killed"));
    run(group, 2, 1, exited(1));
    run(group, 2, 1, exited(2).withItem("twice"));
    run(group, 4, 9, exited(0));
    nowMillis -= 5000;
    run(group, 4, 1, exited(1)); // A speculative copy.

    GroupReport report = summary(AppState.FAILED, group).get(0);

    assertThat(report.failed()).isEqualTo(2);
    assertThat(report.firstFailed()).map(ContainerReport::item).containsExactly("early", "twice");
  }

  @Test
  void onlyInAGangDoesALaterFailureUndoASuccess() {
    TaskSpec group = group("t", 1);
    run(group, 0, 1, exited(0));
    run(group, 0, 1, exited(1));
    TaskSpec gang = group.withPlacement(Placement.ANYWHERE.withGang(true));

    assertThat(summary(AppState.RUNNING, group).get(0).failed()).isZero();
    assertThat(summary(AppState.RUNNING, gang).get(0).failed()).isOne();
  }

  @Test
  void aGroupIsSkippedOnceItCanNoLongerRun() {
    TaskSpec load = group("load", 1);
    TaskSpec[] groups = {
      load,
      group("index", 1).withAfter("load"),
      group("alert", 1).withAfter("load").withRules(TaskRules.DEFAULT.withWhen(When.FAILED)),
      group("page", 1).withAfter("alert")
    };
    run(load, 0, 1, exited(1));
    assertThat(skipped(AppState.RUNNING, groups)).isEmpty();
    assertThat(skipped(AppState.KILLED, groups)).isEmpty();
    assertThat(skipped(AppState.FAILED, load, groups[1])).containsExactly("index");

    run(load, 0, 1, exited(0));
    assertThat(skipped(AppState.RUNNING, groups)).containsExactly("alert", "page");
  }

  private static TaskSpec group(String name, int count) {
    return TaskSpec.of(name, count, TaskSpec.DEFAULT_SIZE, Launch.of("true"));
  }

  private static Exit exited(int code) {
    return Exit.of(ExitCause.EXITED, code, "exited");
  }

  private void run(TaskSpec group, int index, long seconds, Exit exit) {
    long grantedAtMillis = nowMillis;
    nowMillis += seconds * 1000;
    containers.add(
        new Container(
            new ContainerId(1, containers.size()),
            new AppId(1),
            "node",
            group.resources(),
            group.name(),
            new Task(group.name(), index, group.count(), 1),
            1L,
            null,
            false,
            null,
            grantedAtMillis,
            nowMillis,
            exit));
  }

  private List<GroupReport> summary(AppState state, TaskSpec... groups) {
    return GroupSummary.of(
        new AppSnapshot(AppSpec.ofTasks("job", List.of(groups)), state, containers, Map.of()));
  }

  private List<String> skipped(AppState state, TaskSpec... groups) {
    return summary(state, groups).stream()
        .filter(GroupReport::skipped)
        .map(GroupReport::task)
        .toList();
  }
}
