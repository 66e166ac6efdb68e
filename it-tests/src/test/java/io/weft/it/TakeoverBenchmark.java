package io.weft.it;

import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.TaskSpec;
import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.Figure;
import io.weft.it.support.Island;
import io.weft.it.support.RealYarn;
import io.weft.it.support.ReplicatedCluster;
import io.weft.it.support.Running;
import io.weft.it.support.StandInNodes;
import io.weft.it.support.Thorough;
import io.weft.it.support.Timing;
import io.weft.it.support.Weft;
import io.weft.nm.NodeManagerSettings;
import io.weft.sdk.internal.ApiClient;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The time from the active ResourceManager's failure to an accepted submit. */
@Tag("benchmark")
class TakeoverBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 9);
  private static final int WORST_CASE_ROUNDS = Math.max(1, ROUNDS / 3);
  private static final int PEER_ROUNDS = 5;
  private static final int STAND_INS = 100;
  private static final AppSpec JOB =
      AppSpec.ofTasks(
          "job", List.of(TaskSpec.of("a", 1, TaskSpec.DEFAULT_SIZE, Launch.of("true"))));

  @RegisterExtension final Weft weft = new Weft();
  private final Vertx vertx = Vertx.vertx();
  private final List<Double> restarts = new ArrayList<>();
  private final List<Double> rejoins = new ArrayList<>();
  private ReplicatedCluster cluster;

  @AfterEach
  void stop() {

    vertx.close().await();
    Optional.ofNullable(cluster).ifPresent(ReplicatedCluster::close);
  }

  @Test
  void afterAKill() {
    double[] peer;
    try (Island island = new Island();
        RealYarn yarn = new RealYarn(island)) {
      yarn.startWithStandby();
      peer = Timing.rounds(0, PEER_ROUNDS, yarn::takeoverMillis);
    }
    cluster = new ReplicatedCluster(weft, null, "rm3", 1, "");
    Figure.cost("Takeover after kill -9", "ms", rounds(PEER_ROUNDS, this::kill))
        .against(RealYarn.NAME + ", with a 2 s ZooKeeper session", peer)
        .target(3)
        .record();
  }

  @Thorough
  @ParameterizedTest
  @ValueSource(ints = {0, 100_000})
  void fromAFailureToAnAcceptedSubmit(int containers) {
    cluster = new ReplicatedCluster(weft, null, "rm3", 1, "");
    try (StandInNodes nodes =
        containers == 0
            ? null
            : new StandInNodes(
                NodeManagerSettings.read(weft.path(cluster.config("node1"))),
                STAND_INS,
                2 * containers / STAND_INS)) {
      Api api = cluster.api("rm1");
      for (int app = 0; app < containers / 1000; app++) {
        api.submitUntilAnswered(
            "tasks: {a: {command: [sleep, 1h], count: 1000, resources: {slot: 1}}}", "fill" + app);
      }
      Eventually.holds(() -> assertThat(liveTasks()).isEqualTo(containers));
      System.out.println(
          containers + " running containers, epoch " + api.get("/cluster").get("epoch"));

      BiConsumer<String, double[]> record =
          (what, millis) ->
              Figure.cost(
                      String.format(Locale.US, "With %,d containers: %s", containers, what),
                      "ms",
                      millis)
                  .record();
      record.accept("kill -9", rounds(ROUNDS, this::kill));
      record.accept("kill -9, until all nodes are healthy too", samples(rejoins));
      record.accept("freeze", rounds(ROUNDS, this::whileFrozen));
      record.accept("restart of one", samples(restarts));
      record.accept(
          "kill -9 as an evicted standby wakes",
          rounds(WORST_CASE_ROUNDS, this::killAsAStandbyWakes));
      record.accept(
          "freeze as a dead standby starts",
          rounds(WORST_CASE_ROUNDS, this::freezeAsAStandbyStarts));
      record.accept("kill -9 and start all three", rounds(WORST_CASE_ROUNDS, this::killAll));

      cluster.awaitWhole();
      Eventually.holds(() -> assertThat(liveTasks()).isEqualTo(containers));
      assertThat(Api.items(api.get("/apps")))
          .allMatch(app -> app.at("/tasks/failed").asInt() == 0, "no container was restarted");
    }
  }

  private double kill(String active, Runnable submit) {

    double taken =
        millis(
            () -> {
              cluster.process(active).process().destroyForcibly();
              submit.run();
            });

    rejoins.add(
        taken + millis(() -> cluster.awaitHealthyNodes(cluster.managersBut(active).get(0))));
    restarts.add(millis(() -> cluster.start(active).awaitReady()));
    return taken;
  }

  /** The only other vote has been frozen for so long that Hazelcast has dropped it. */
  private double killAsAStandbyWakes(String active, Runnable submit) {
    Running standby = cluster.process(cluster.managersBut(active).get(0)).signal("STOP");
    Eventually.lasts(Duration.ofSeconds(8), () -> cluster.api(active).get("/apps/last"));
    double taken =
        millis(
            () -> {
              cluster.crash(List.of(active));
              standby.signal("CONT");
              submit.run();
            });
    cluster.start(active);
    return taken;
  }

  /** Hazelcast lets it in only after giving up on the frozen member. */
  private double freezeAsAStandbyStarts(String active, Runnable submit) {
    String standby = cluster.managersBut(active).get(0);
    cluster.crash(List.of(standby));
    return whileFrozen(
        active,
        () -> {
          cluster.start(standby);
          submit.run();
        });
  }

  private double killAll(String active, Runnable submit) {
    return millis(
        () -> {
          cluster.crash(cluster.managers());
          cluster.managers().forEach(cluster::start);
          submit.run();
        });
  }

  private double whileFrozen(String name, Runnable action) {
    Running frozen = cluster.process(name);
    try {
      return millis(
          () -> {
            frozen.signal("STOP");
            action.run();
          });
    } finally {
      frozen.signal("CONT");
    }
  }

  /**
   * The client is the command's own. It has been talking to the active one, and has to find the
   * next.
   */
  private double[] rounds(int count, BiFunction<String, Runnable, Double> round) {
    return IntStream.range(0, count)
        .mapToDouble(
            number -> {
              String active = cluster.awaitWhole();
              cluster.awaitHealthyNodes(active);
              ApiClient client =
                  new ApiClient(
                      vertx,
                      List.of(URI.create(cluster.api(active).url())),
                      cluster.api(active).token());
              submit(client);
              return round.apply(active, () -> submit(client));
            })
        .toArray();
  }

  private static void submit(ApiClient client) {
    String key = UUID.randomUUID().toString();
    Awaitility.await()
        .atMost(Eventually.PATIENCE)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(40))
        .ignoreException(Refusal.class)
        .until(() -> client.submit(JOB, key).await() != null);
  }

  private int liveTasks() {
    return Api.items(cluster.api("rm1").get("/apps")).stream()
        .mapToInt(app -> app.at("/tasks/live").asInt())
        .sum();
  }

  private static double[] samples(List<Double> millis) {
    return millis.stream().mapToDouble(Double::doubleValue).toArray();
  }
}
