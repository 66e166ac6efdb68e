package io.weft.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.protocol.traffic.ProxyTraffic;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** When reports leave and what they say, by a clock in the test's hands. */
class TrafficReporterTest {
  private final List<String> sent = new ArrayList<>();
  private final List<Long> delays = new ArrayList<>();
  private final List<Runnable> timers = new ArrayList<>();
  private final TrafficReporter reporter = new TrafficReporter(0, this::schedule, this::receive);
  private final Meter web = reporter.meter(TestProxy.APP, "web", 1);
  private final Meter db = reporter.meter(TestProxy.APP, "db", 1);
  private long millis;

  @BeforeEach
  void beginSession() {
    reporter.keep(Set.of(web, db));
    reporter.sessionBegan();
    expect("1000 ms: []");
  }

  private void schedule(long delay, Runnable action) {
    delays.add(delay);
    timers.add(action);
  }

  private void receive(ProxyTraffic report) {
    sent.add(
        report.periodMillis()
            + " ms: "
            + report.services().stream()
                .map(
                    row ->
                        "%s %d done %d ms %d open"
                            .formatted(
                                row.service(),
                                row.traffic().requests(),
                                row.traffic().openMillis(),
                                row.open()))
                .toList());
  }

  private long now() {
    return TimeUnit.MILLISECONDS.toNanos(millis);
  }

  private void pass(long time) {
    for (long end = millis + time; millis < end; ) {
      if (++millis % 1000 == 0) {
        reporter.endPeriod(now());
      }
    }
  }

  private void request(Meter meter, long time) {
    meter.begin(now());
    pass(time);
    meter.end(now());
    meter.countRequest(false);
  }

  private void expect(String... reports) {
    assertThat(sent).containsExactly(reports);
    sent.clear();
  }

  @Test
  void quietTimeDoesNotDiluteTheLoadAndALongRequestIsInEveryReport() {
    pass(9000);
    expect("1000 ms: []");

    request(web, 2500);
    pass(2000);
    expect(
        "1000 ms: [web 0 done 1000 ms 1 open]",
        "1000 ms: [web 0 done 1000 ms 1 open]",
        "1000 ms: [web 1 done 500 ms 0 open]");
  }

  @Test
  void newsLeavesAtOnceThenAfterAGapAndLeavesThePeriodWhole() {
    request(web, 100);
    web.begin(now());
    timers.remove(0).run();
    expect("1000 ms: [web 0 done 0 ms 1 open]");

    request(db, 10);
    assertThat(delays).containsExactly(0L, 20L);
    timers.remove(0).run();
    timers.remove(0).run();
    expect("1000 ms: [db 0 done 0 ms 0 open]");

    pass(890);
    expect("1000 ms: [web 1 done 1000 ms 1 open, db 1 done 10 ms 0 open]");
    request(db, 10);
    assertThat(timers).isEmpty();
  }

  @Test
  void anOutagesCountsAreKeptAndFollowedByThePresentLoad() {
    reporter.sessionEnded();
    request(db, 30_500);
    pass(28_500);
    web.begin(now());
    pass(1200);
    expect();

    reporter.sessionBegan();
    expect(
        "59000 ms: [db 1 done 30500 ms 0 open]",
        "1000 ms: [web 0 done 1000 ms 1 open, db 0 done 0 ms 0 open]");
  }

  @Test
  void aMeterOutlastsItsPlaceInTheTableOnlyUntilItsLastReport() {
    reporter.keep(Set.of(db));
    request(web, 1500);
    assertThat(reporter.meter(TestProxy.APP, "web", 1)).isSameAs(web);
    pass(500);

    assertThat(sent).endsWith("1000 ms: [web 1 done 500 ms 0 open]");
    assertThat(reporter.meter(TestProxy.APP, "web", 1)).isNotSameAs(web);
    assertThat(reporter.meter(TestProxy.APP, "db", 1)).isSameAs(db);
  }
}
