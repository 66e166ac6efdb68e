package io.weft.it;

import static io.weft.it.support.Timing.median;
import static io.weft.it.support.Timing.millis;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.engine.Decision;
import io.weft.engine.Effect;
import io.weft.engine.Engine;
import io.weft.engine.Limits;
import io.weft.engine.Schedulers;
import io.weft.engine.SubmitRequest;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.MasterCall;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.session.NodeEvent;
import io.weft.scheduler.capacity.CapacityPlugin;
import io.weft.scheduler.fair.FairPlugin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Prints the engine's grants a second on one thread, with each real plugin. A grant includes its
 * entry, the change of state and the order to the node. The baseline is a standby, which only
 * applies the same entries.
 */
@Tag("benchmark")
class PlacementBenchmark {
  private static final int NODES = 10_000;
  private static final int APPS = 2000;
  private static final int PARENTS = 10;
  private static final int LEAVES = 200;
  private static final int NODE_GIBIBYTES = 64;
  private static final int GRANTS = 200_000;
  private static final int BATCH = 1000;
  private static final int WARM_UP_ROUNDS = 2;
  private static final int ROUNDS = 5;
  private static final Caller USER = new Caller("user", List.of(), Caller.Role.USER);
  private static final List<Resources> ONE_SIZE = List.of(Resources.of(Sizes.GIB, 1));
  private static final List<Resources> MIXED_SIZES =
      Stream.of(1, 2, 3, 4, 8, 16)
          .flatMap(
              gib ->
                  Stream.of(
                      Resources.of(gib * Sizes.GIB, 1), Resources.of(gib * Sizes.GIB, gib / 2.0)))
          .toList();

  @ParameterizedTest
  @ValueSource(strings = {"fair", "capacity"})
  void grantsASecond(String scheduler) {
    double[] filling = new double[ROUNDS];
    double[] applying = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      Cluster cluster = new Cluster(scheduler, ONE_SIZE);
      ClusterState standby = ClusterState.restore(cluster.state.snapshot());
      System.gc(); // The last round's cluster is not this one's garbage.
      filling[Math.max(0, round)] = GRANTS * 1000.0 / millis(() -> cluster.grant(GRANTS));
      applying[Math.max(0, round)] =
          GRANTS * 1000.0 / millis(() -> cluster.granted.forEach(standby::apply));
    }
    System.out.printf(
        Locale.ROOT,
        "%s, %d nodes, %d apps, %d queues%n  filling, one size    %.0f a second; a standby applies %.0f (%.0f%%)%n",
        scheduler,
        NODES,
        APPS,
        LEAVES,
        median(filling),
        median(applying),
        100 * median(filling) / median(applying));
    churn(scheduler, "95% full, mixed", 0.95, median(filling));
    churn(scheduler, "full, mixed    ", 1, median(filling));
  }

  /**
   * Random containers end, and the cluster is topped up again. The time includes the exits, and 100
   * ms pass between turns.
   */
  private static void churn(String scheduler, String title, double fullness, double filling) {
    Cluster cluster = new Cluster(scheduler, MIXED_SIZES);
    cluster.topUp(fullness);
    double[] rates = new double[ROUNDS];
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      long before = cluster.grants;
      double took =
          millis(
              () ->
                  IntStream.range(0, 50)
                      .forEach(
                          turn -> {
                            cluster.release(BATCH);
                            cluster.topUp(fullness);
                          }));
      rates[Math.max(0, round)] = (cluster.grants - before) * 1000.0 / took;
    }
    assertThat(cluster.fullness()).isGreaterThan(0.94);
    System.out.printf(
        Locale.ROOT,
        "  %s      %.0f a second with as many exits (%.0f%% of filling), at %.1f%%%n",
        title,
        median(rates),
        100 * median(rates) / filling,
        100 * cluster.fullness());
  }

  private static final class Cluster {
    final ClusterState state = new ClusterState();
    final List<Entry.ContainerGranted> granted = new ArrayList<>();
    final Random random = new Random(1);
    final Engine engine;
    long grants;
    long heldBytes;
    long nowMillis;

    Cluster(String scheduler, List<Resources> sizes) {
      engine =
          new Engine(
              state,
              1,
              new Schedulers(List.of(new FairPlugin(), new CapacityPlugin()), queues(scheduler)),
              Limits.DEFAULT);
      for (int node = 0; node < NODES; node++) {
        engine.join(
            new NodeProfile(
                "node" + node,
                "",
                Resources.of(NODE_GIBIBYTES * Sizes.GIB, 64),
                "rack" + node / 40,
                List.of(),
                "",
                "",
                0,
                ""),
            List.of(),
            0);
      }
      for (int index = 0; index < APPS; index++) {
        Ask ask = Ask.of("t", 10_000, sizes.get(random.nextInt(sizes.size())), Launch.of("true"));
        AppSpec spec =
            new AppSpec(
                "app",
                "root.p%d.q%d".formatted(index % LEAVES % PARENTS, index % LEAVES),
                0,
                List.of(new TaskSpec("t", ask.launch(), 1, ask.resources(), 0, List.of())));
        AppId app =
            engine.submit(new SubmitRequest(USER, spec, MasterSpec.EXTERNAL, null), 0).reply().id();
        engine.callAsMaster(USER, app.toString(), 0, 1, new MasterCall.AddAsk(ask), 0);
      }
    }

    void grant(int count) {
      while (grants < count) {
        assertThat(place(BATCH)).isTrue();
      }
    }

    void topUp(double fullness) {
      nowMillis += 100;
      boolean more = true;
      while (more && fullness() < fullness) {
        more = place(BATCH / 4);
      }
    }

    void release(int count) {
      for (int exit = 0; exit < count; exit++) {
        Collections.swap(granted, random.nextInt(granted.size()), granted.size() - 1);
        Entry.ContainerGranted ending = granted.remove(granted.size() - 1);
        heldBytes -= sizeOf(ending);
        engine.hear(
            ending.node(),
            List.of(new NodeEvent.Ended(ending.container(), Exit.of(ExitCause.EXITED, 0, ""))),
            nowMillis);
      }
    }

    double fullness() {
      return (double) heldBytes / NODES / NODE_GIBIBYTES / Sizes.GIB;
    }

    private boolean place(int most) {
      Decision<Boolean> decision = engine.place(most, nowMillis);
      for (Entry entry : decision.entries()) {
        if (entry instanceof Entry.ContainerGranted grant) {
          granted.add(grant);
          grants++;
        }
      }
      for (Effect effect : decision.effects()) {
        heldBytes +=
            effect instanceof Effect.StartContainer start
                ? start.grant().resources().memoryBytes()
                : 0;
      }
      return decision.reply();
    }

    private long sizeOf(Entry.ContainerGranted grant) {
      return state.findLive(grant.container()).orElseThrow().resources().memoryBytes();
    }

    private static QueueConfig queues(String scheduler) {
      StringBuilder file = new StringBuilder("scheduler: " + scheduler + "\nqueues:\n");
      for (int parent = 0; parent < PARENTS; parent++) {
        file.append("  p%d:\n    queues:\n".formatted(parent));
        for (int leaf = parent; leaf < LEAVES; leaf += PARENTS) {
          file.append("      q%d: {weight: %d}\n".formatted(leaf, 1 + leaf % 3));
        }
      }
      return new QueueText("queues.yaml", file.toString(), null, null).parse();
    }
  }
}
