package io.weft.it;

import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Island;
import io.weft.it.support.RealYarn;
import io.weft.it.support.Running;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What one JVM of {@code weft dev} costs to start and to keep, beside YARN's two daemons. */
@Tag("benchmark")
class FootprintBenchmark {
  private static final int STARTS = 5;
  private static final int WINDOWS = 3;
  private static final Duration WINDOW = Duration.ofSeconds(8);

  /** Each start is a first one, in an empty folder. The first pair only warms the page cache. */
  @Test
  void startUntilReady() {
    double[] weft = new double[STARTS];
    double[] yarn = new double[STARTS];
    for (int round = -1; round < STARTS; round++) {
      try (Island ours = new Island()) {
        weft[Math.max(0, round)] = millis(() -> ours.weft.startDev().awaitReady());
      }
      try (Island theirs = new Island();
          RealYarn peer = new RealYarn(theirs)) {
        yarn[Math.max(0, round)] = millis(peer::start);
      }
    }
    Figure.cost("Start until ready", "ms", weft).against(RealYarn.NAME, yarn).target(3).record();
  }

  /** After one job each, so that whatever is started on first use counts. */
  @Test
  void idleMemoryAndCpu() {
    try (Island ours = new Island();
        Island theirs = new Island();
        RealYarn peer = new RealYarn(theirs)) {
      Running dev = ours.weft.startDev();
      dev.awaitReady();
      ours.weft.run("run", "--", "true");
      peer.start();
      peer.runTrue(1, false);
      rest(dev);
      Idle weft = new Idle(ours);
      Idle yarn = new Idle(theirs);
      for (int window = 0; window < WINDOWS; window++) {
        rest(dev);
        weft.sample(window);
        yarn.sample(window);
      }

      Figure.cost("Idle resident memory", "MiB", weft.mebibytes)
          .against(RealYarn.NAME, yarn.mebibytes)
          .target(2)
          .record();
      Figure.cost("Idle cpu", "% of a core", weft.percent)
          .against(RealYarn.NAME + ", with its 50 ms heartbeat", yarn.percent)
          .limit(1)
          .record();
    }
  }

  private static void rest(Running dev) {
    Eventually.lasts(WINDOW, () -> assertThat(dev.process().isAlive()).as("%s", dev).isTrue());
  }

  private static final class Idle {
    final double[] mebibytes = new double[WINDOWS];
    final double[] percent = new double[WINDOWS];
    private final Island island;
    private double allocatedCpuSeconds;
    private long nanos;

    Idle(Island island) {
      this.island = island;
      allocatedCpuSeconds = island.allocatedCpuSeconds();
      nanos = System.nanoTime();
    }

    void sample(int window) {
      double used = island.allocatedCpuSeconds();
      long now = System.nanoTime();
      percent[window] = 100 * (used - allocatedCpuSeconds) / ((now - nanos) / 1e9);
      mebibytes[window] = island.residentMebibytes();
      assertThat(mebibytes[window]).isPositive();
      allocatedCpuSeconds = used;
      nanos = now;
    }
  }
}
