package io.weft.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Sizes;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.ServiceFigures;
import io.weft.protocol.report.ServiceFigures.Rates;
import java.util.List;
import org.junit.jupiter.api.Test;

class FigureListingsTest {
  @Test
  void zeroIsShownAsZeroAndWhatIsUnknownAsADash() {
    Rates busy = new Rates(60_000, 74_070, 1, 1234.5, 0.0000136, 0.278, 2460.0);
    Rates idle = new Rates(60_000, 0, 0, 0, null, null, null);
    List<ServiceFigures> figures =
        List.of(
            new ServiceFigures("web", 2, 3, busy, 0.0, idle, 2.04, new Load(200 * Sizes.MIB, 1500)),
            new ServiceFigures("cron", 1, 0, null, null, null, null, null));

    assertThat(FigureListings.of(figures).toString().replaceAll(" +", " ").lines().skip(1))
        .containsExactly(
            "web 2 3 1235 0.0014% 0.28ms 2.5s 0 - - 2 1.5 200 MiB", "cron 1 0 - - - - - - - - - -");
  }
}
