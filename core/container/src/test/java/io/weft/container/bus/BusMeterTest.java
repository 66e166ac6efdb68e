package io.weft.container.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.traffic.BusTraffic;
import io.weft.protocol.traffic.Latencies;
import io.weft.protocol.traffic.Traffic;
import java.util.List;
import org.junit.jupiter.api.Test;

class BusMeterTest {
  private final BusMeter meter = new BusMeter(3000, at(0));

  @Test
  void aRequestIsInFlightInEachPeriodThatItSpans() {
    BusMeter.Request slow = meter.onRequest(at(400));
    BusMeter.Request quick = meter.onRequest(at(500));
    meter.onAnswer(quick, at(502));
    meter.onAnswer(quick, at(600));
    meter.onMessage();

    assertThat(meter.report(at(1000)))
        .contains(
            new BusTraffic(
                1000, new Traffic(2, 0, 0, 602, new Latencies(List.of(0L, 0L, 1L), 2000))));
    assertThat(trafficAt(2000)).isEqualTo(new Traffic(0, 0, 0, 1000, Latencies.NONE));

    meter.onAnswer(slow, at(2250));
    Traffic last = trafficAt(3000);
    assertThat(last.openMillis()).isEqualTo(250);
    assertThat(last.latencies().countIn(Latencies.bucketOf(1_850_000))).isEqualTo(1);
    assertThat(meter.report(at(4000))).isEmpty();
  }

  @Test
  void aRequestThatIsNeverAnsweredBecomesAnErrorAndLeavesFlight() {
    BusMeter.Request forgotten = meter.onRequest(at(900));
    assertThat(List.of(trafficAt(1000), trafficAt(2000), trafficAt(3000)))
        .allMatch(traffic -> traffic.errors() == 0);

    assertThat(trafficAt(4000)).isEqualTo(new Traffic(1, 1, 0, 1000, Latencies.NONE));
    meter.onAnswer(forgotten, at(4500));
    assertThat(meter.report(at(5000))).isEmpty();
  }

  @Test
  void timesThatArriveOutOfOrderGiveTheSameSum() {
    BusMeter.Request second = meter.onRequest(at(200));
    BusMeter.Request first = meter.onRequest(at(100));
    meter.onAnswer(second, at(500));
    meter.onAnswer(first, at(300));

    assertThat(trafficAt(1000).openMillis()).isEqualTo(500);
  }

  private Traffic trafficAt(long millis) {
    return meter.report(at(millis)).orElseThrow().traffic();
  }

  /** The JVM's clock has no fixed origin, and may be negative. */
  private static long at(long millis) {
    return (millis - 1500) * 1_000_000;
  }
}
