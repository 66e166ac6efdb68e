package io.weft.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ExitCause;
import io.weft.protocol.report.FailureReport;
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

  private static FailureReport failures(long peakBytes) {
    return new FailureReport("fit", ExitCause.EXITED, 3, "bad", peakBytes, 256 << 20);
  }
}
