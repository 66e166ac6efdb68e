package io.weft.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.api.ContainerState;
import io.weft.api.ExitCause;
import io.weft.api.Resources;
import io.weft.api.Task;
import io.weft.api.Usage;
import io.weft.protocol.report.ContainerReport;
import io.weft.protocol.report.FailureReport;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ListingsTest {
  @Test
  void aFailureShowsItsPeakMemoryBesideTheRequest() {
    assertThat(Listings.failure(failures(200 << 20)))
        .isEqualTo(
            "failed attempts in fit: 3 exited, using up to 200 MiB of 256 MiB; the first: bad");
  }

  @Test
  void aFailureBeforeTheFirstSampleShowsNoMemory() {
    assertThat(Listings.failure(failures(0)))
        .isEqualTo("failed attempts in fit: 3 exited; the first: bad");
  }

  @Test
  void aLargeJobListsOnlyTheTasksThatHaveNotSucceeded() {
    List<ContainerReport> sweep =
        IntStream.range(0, 101).mapToObj(index -> ended(index, index == 7 ? 3 : 0)).toList();

    assertThat(Listings.tasks(sweep, false))
        .hasLineCount(3)
        .contains("fit[7]")
        .endsWith("and 100 that succeeded, which --all lists");
    assertThat(Listings.tasks(sweep, true)).hasLineCount(102);
    assertThat(Listings.tasks(sweep.subList(0, 100), false)).hasLineCount(101);
  }

  private static ContainerReport ended(int index, int code) {
    return new ContainerReport(
        new ContainerId(1, index + 1),
        "task",
        new Task("fit", index, 101, 1),
        "a",
        ContainerState.ENDED,
        null,
        false,
        null,
        Map.of(),
        code,
        ExitCause.EXITED,
        "",
        null,
        Resources.NONE,
        new Usage(0, 0, 0, 0, 0),
        0,
        1L,
        null,
        null);
  }

  private static FailureReport failures(long peakBytes) {
    return new FailureReport("fit", ExitCause.EXITED, 3, "bad", peakBytes, 256 << 20);
  }
}
