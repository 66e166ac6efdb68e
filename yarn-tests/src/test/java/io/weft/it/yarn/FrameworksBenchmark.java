package io.weft.it.yarn;

import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Figure;
import io.weft.it.support.RealYarn;
import io.weft.it.yarn.jobs.WordCount;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The same jobs, clients and settings on Weft's gateway and on real YARN, each with one node. The
 * time is that of the whole client process.
 */
@Tag("benchmark")
class FrameworksBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  @RegisterExtension final Site onWeft = new Site();
  @RegisterExtension final Site onYarn = new Site();

  private interface Job {
    /** Checks the output, and returns the milliseconds without that. */
    double run(Site site, String output) throws IOException;
  }

  @Test
  void mapReduceAndSpark() throws IOException {
    Site.fetch("spark");
    onWeft.startWith("--memory", "8g", "--cpus", "8");
    try (RealYarn yarn = new RealYarn(onYarn.island)) {
      yarn.startWithShuffle();
      compare("MapReduce, WordCount", FrameworksBenchmark::countWords);
      compare("Spark, a shuffle in cluster mode", FrameworksBenchmark::sum);
    }
  }

  /** The first pair only warms up. Who goes first alternates, since each cleans up afterwards. */
  private void compare(String name, Job job) throws IOException {
    Map<Site, double[]> millis = Map.of(onWeft, new double[ROUNDS], onYarn, new double[ROUNDS]);
    for (int round = -1; round < ROUNDS; round++) {
      for (Site site : round % 2 == 0 ? List.of(onWeft, onYarn) : List.of(onYarn, onWeft)) {
        millis.get(site)[Math.max(0, round)] = job.run(site, "out-" + UUID.randomUUID());
      }
    }
    Figure.cost(name, "ms", millis.get(onWeft))
        .against(RealYarn.NAME, millis.get(onYarn))
        .target(1)
        .record();
  }

  private static double countWords(Site site, String output) throws IOException {
    site.weft.write("in/1", "warp weft warp");
    site.weft.write("in/2", "weft loom");
    double took =
        millis(
            () ->
                site.clientSucceeds(
                    site.hadoop(
                        WordCount.class.getName(),
                        "-Dyarn.app.mapreduce.am.staging-dir=" + site.weft.path("staging"),
                        "-Dyarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=20",
                        "-Dyarn.app.mapreduce.am.command-opts=-Xmx1g " + QUICK_JVM,
                        "-Dmapreduce.map.java.opts=" + QUICK_JVM,
                        "-Dmapreduce.reduce.java.opts=" + QUICK_JVM,
                        "-Dmapreduce.client.completion.pollinterval=20",
                        "-Dmapreduce.client.progressmonitor.pollinterval=20",
                        site.url("in"),
                        site.url(output))));
    assertThat(site.output(output)).containsExactly("loom\t1", "warp\t2", "weft\t2");
    return took;
  }

  private static double sum(Site site, String output) throws IOException {
    site.openGate();
    double took =
        millis(
            () ->
                site.clientSucceeds(
                    site.sparkSums(
                        "cluster",
                        output,
                        "spark.driver.extraJavaOptions=" + QUICK_JVM,
                        "spark.executor.extraJavaOptions=" + QUICK_JVM,
                        "spark.yarn.scheduler.initial-allocation.interval=20ms",
                        "spark.yarn.report.interval=20ms")));
    site.hasSums(output);
    return took;
  }
}
