package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Input;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Sizes;
import io.weft.api.Usage;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.it.support.Api;
import io.weft.it.support.BareEngine;
import io.weft.it.support.BareService;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Running;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import io.weft.protocol.Grant;
import io.weft.protocol.master.MasterCall;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The cpu time of one piece of work at ten times the usual size, beside that at the usual one. */
@Tag("benchmark")
class GrowthBenchmark {
  private static final int WARM_UP_ROUNDS = 3;
  private static final int ROUNDS = 7;
  private static final int NODES = 1000;
  private static final int QUEUES = 100;
  private static final int APPS = 1000;
  private static final int JOBS = 2000;
  private static final int JOBS_A_SECOND = 100;

  @RegisterExtension final Weft weft = new Weft();

  @Test
  void nodes() {
    compare(
        "a container, with 10,000 nodes",
        "µs",
        times -> {
          BareEngine cluster = cluster("fair", NODES * times, QUEUES, APPS);
          IntStream.range(0, APPS).forEach(app -> cluster.submit(1000));
          Deque<Grant> running = new ArrayDeque<>(cluster.start(20 * NODES * times));
          return () ->
              microsFor(
                  20_000,
                  each -> {
                    cluster.end(running.remove(), BareEngine.SUCCESS);
                    running.addAll(cluster.start(1));
                  });
        });
    compare(
        "a node's idle second, with 10,000 nodes",
        "µs",
        times -> {
          BareEngine cluster = cluster("fair", NODES * times, QUEUES, APPS);
          return () -> microsFor(200 / times, each -> cluster.passSecond()) / (NODES * times);
        });
  }

  @Test
  void apps() {
    compare(
        "a job, beside 10,000 running apps",
        "µs",
        times -> {
          BareEngine cluster = cluster("fair", NODES, QUEUES, APPS);
          for (int app = 0; app < APPS * times - 1; app++) {
            cluster.submit(1);
            cluster.start(1);
          }
          return () -> jobs(cluster);
        });
  }

  @Test
  void queues() {
    for (String scheduler : List.of("fair", "capacity")) {
      compare(
          "a job, with 1,000 queues under " + scheduler,
          "µs",
          times -> {
            BareEngine cluster = cluster(scheduler, NODES, QUEUES * times, APPS);
            return () -> jobs(cluster);
          });
      compare(
          "a queue's part of a node's join, with 1,000 queues under " + scheduler,
          "µs",
          times -> {
            BareEngine cluster = cluster(scheduler, NODES, QUEUES * times, APPS);
            return () ->
                microsFor(
                        100 / times,
                        each -> {
                          cluster.addNode();
                          cluster.start(0);
                        })
                    / (QUEUES * times);
          });
    }
  }

  @Test
  void history() {
    compare(
        "a job, with 10,000 finished apps and their logs",
        "µs",
        times -> {
          BareEngine cluster = cluster("fair", NODES, QUEUES, APPS * times);
          IntStream.range(0, APPS * times / JOBS).forEach(round -> jobs(cluster));
          return () -> jobs(cluster);
        });
  }

  /** Each task of a second stage reads the output of one of the first. */
  @Test
  void tasks() {
    compare(
        "a task with an input, in an app of 2 x 20,000",
        "µs",
        times ->
            () -> {
              int tasks = 2000 * times;
              BareEngine cluster = cluster("fair", NODES, QUEUES, APPS);
              AppId app = cluster.submit(tasks);
              Ask second =
                  Ask.of(
                      "second",
                      tasks,
                      BareEngine.SIZE,
                      Launch.of("true").withInputs("task/" + Input.INDEX));
              double first =
                  microsFor(
                      tasks,
                      task ->
                          cluster.end(
                              cluster.start(1).get(0),
                              new Exit(
                                  ExitCause.EXITED,
                                  0,
                                  "",
                                  Usage.NONE,
                                  HexFormat.of().toHexDigits((long) task).repeat(4),
                                  false)));
              cluster.call(app, new MasterCall.AddAsk(second));
              return first
                  + microsFor(
                      tasks,
                      task -> {
                        Grant grant = cluster.start(1).get(0);
                        assertThat(cluster.engine.reports().inputs(grant.id()).size()).isOne();
                        cluster.end(grant, BareEngine.SUCCESS);
                      });
            });
  }

  @Test
  void instances() {
    compare(
        "an instance's start, in a service of 1,000",
        "µs",
        times ->
            () -> {
              int instances = 100 * times;
              BareService service = new BareService(cluster("fair", NODES, QUEUES, APPS));
              return microsFor(1, once -> service.start(instances)) / instances;
            });
  }

  /** All that a real {@code weft dev} spends on a job whose log it collects and then serves. */
  @Test
  void logs() {
    Running daemon = weft.startDev();
    Api api = weft.apiOf(daemon, "home/dev/rm");
    compare(
        "a MiB of log, in one of 100 MiB",
        "ms",
        times ->
            () -> {
              long bytes = 10 * times * Sizes.MIB;
              double before = Timing.cpuMillis(daemon.process().toHandle());
              String app =
                  api.awaitEnd(
                      api.submit("tasks: {a: {command: [sh, -c, 'yes | head -c " + bytes + "']}}"),
                      "SUCCEEDED");
              Eventually.holds(
                  () -> assertThat(weft.path("home/dev/node1/logs")).isEmptyDirectory());
              String log =
                  "/apps/"
                      + app
                      + "/containers/"
                      + api.tasks(app).get(0).get("id").asText()
                      + "/logs/stdout";
              assertThat(api.send("GET", log, "").body().length()).isEqualTo(bytes);
              return (Timing.cpuMillis(daemon.process().toHandle()) - before) * Sizes.MIB / bytes;
            });
  }

  /** The two sizes take turns, so that the compiler and the machine treat them alike. */
  private static void compare(String what, String unit, IntFunction<DoubleSupplier> atTimes) {
    DoubleSupplier usual = atTimes.apply(1);
    DoubleSupplier tenfold = atTimes.apply(10);
    double[] small = new double[ROUNDS];
    double[] large = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      small[Math.max(0, round)] = usual.getAsDouble();
      large[Math.max(0, round)] = tenfold.getAsDouble();
    }
    Figure.cost("Growth: " + what, unit + " of cpu", large).against("at a tenth", small).record();
  }

  /** A job has one task, and the cluster's own upkeep is shared among the jobs. */
  private static double jobs(BareEngine cluster) {
    return microsFor(
        JOBS,
        job -> {
          AppId app = cluster.submit(1);
          Grant grant = cluster.start(1).get(0);
          cluster.end(grant, BareEngine.SUCCESS);
          cluster.call(app, new MasterCall.Finish(Outcome.succeeded()));
          cluster.collect(grant);
          if (job % JOBS_A_SECOND == 0) {
            cluster.passSecond();
          }
        });
  }

  private static double microsFor(int count, IntConsumer piece) {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadCpuTime();
    IntStream.range(0, count).forEach(piece);
    return (threads.getCurrentThreadCpuTime() - before) / 1000.0 / count;
  }

  private static BareEngine cluster(String scheduler, int nodes, int queues, int finishedApps) {
    EngineLimits usual = EngineLimits.DEFAULT;
    return new BareEngine(
        new ClusterState(),
        scheduler,
        nodes,
        queues,
        new EngineLimits(
            usual.nodeTimeout(),
            usual.restartGrace(),
            usual.massLossGrace(),
            usual.masterAttempts(),
            usual.liveApps(),
            finishedApps,
            usual.finishedAge(),
            usual.quotas(),
            usual.state()),
        entries -> {});
  }
}
