package io.weft.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class TimeLimitTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final TreeMap<Long, Runnable> timers = new TreeMap<>();
  private final List<String> verdicts = new ArrayList<>();
  private long nowMillis;
  private boolean online = true;
  private final TimeLimit limit =
      new TimeLimit((millis, action) -> timers.put(nowMillis + millis, action), () -> online);

  @Test
  void aLongerLimitCountsFromTheStartAndAShorterOneIsIgnored() {
    start(20_000);
    elapseUntil(30_000);

    assertThat(limit.extend(MINUTE.multipliedBy(3))).isTrue();
    assertThat(limit.extend(MINUTE.multipliedBy(2))).isFalse();
    elapseUntil(900_000);

    assertThat(verdicts).containsExactly("160000: timed out after 3m");
  }

  @Test
  void aRestartedNodeHearsOfALongerLimitBeforeItAppliesOneThatHasPassed() {
    online = false;
    start(70_000);
    elapseUntil(3000);
    online = true;
    elapseUntil(3500);

    limit.extend(MINUTE.multipliedBy(2));
    elapseUntil(900_000);

    assertThat(verdicts).containsExactly("50000: timed out after 2m");
  }

  @Test
  void aNodeThatStaysCutOffAppliesTheLimitTenSecondsLate() {
    online = false;
    start(0);

    elapseUntil(900_000);

    assertThat(verdicts).containsExactly("70000: timed out after 1m");
  }

  private void start(long ranMillis) {
    limit.start(MINUTE, ranMillis, verdict -> verdicts.add(nowMillis + ": " + verdict.message()));
  }

  private void elapseUntil(long millis) {
    while (!timers.isEmpty() && timers.firstKey() <= millis) {
      nowMillis = timers.firstKey();
      timers.pollFirstEntry().getValue().run();
    }
    nowMillis = millis;
  }
}
