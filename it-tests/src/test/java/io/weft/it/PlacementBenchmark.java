package io.weft.it;

import static io.weft.it.support.Timing.median;
import static io.weft.it.support.Timing.millis;
import static io.weft.it.support.Timing.rounds;
import static java.util.Arrays.copyOfRange;
import static java.util.Collections.nCopies;
import static java.util.Comparator.comparing;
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
import io.weft.engine.Engine;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Decision;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.it.support.Figure;
import io.weft.it.support.Island;
import io.weft.it.support.RealYarn;
import io.weft.it.support.Thorough;
import io.weft.protocol.Caller;
import io.weft.protocol.Codec;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import io.weft.scheduler.capacity.CapacityPlugin;
import io.weft.scheduler.fair.FairPlugin;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The engine on one thread with each real plugin, beside Hadoop's schedulers on the same scenarios.
 * A grant includes its entry, the change of state and the order to the node.
 */
@Tag("benchmark")
class PlacementBenchmark {
  private static final Scenario SMALL = new Scenario(1000, 100, 1, 10);
  private static final Scenario LARGE = new Scenario(10_000, 2000, 10, 200);
  private static final List<String> SCHEDULERS = List.of("fair", "capacity");
  private static final int NODE_GIBIBYTES = 64;
  private static final int NODE_CPUS = 32;
  private static final int MILLION = 1_000_000;
  private static final int BATCH = 1000;
  private static final int WARM_UP_ROUNDS = 10;
  private static final int ROUNDS = 5;

  /** Each takes Hadoop a good part of a minute. */
  private static final int HADOOPS_LARGE_ROUNDS = 1;

  private static final Caller USER = new Caller("user", List.of(), Caller.Role.USER);
  private static final Resources ONE_SIZE = Resources.of(2 * Sizes.GIB, 1);
  private static final List<Resources> MIXED_SIZES =
      Stream.of(1, 2, 3, 4, 8, 16)
          .flatMap(
              gib ->
                  Stream.of(
                      Resources.of(gib * Sizes.GIB, 1), Resources.of(gib * Sizes.GIB, gib / 2.0)))
          .toList();

  /** Hadoop's program knows the same nodes, containers, weights and demand. */
  private record Scenario(int nodes, int apps, int parents, int leaves) {
    int containers() {
      return nodes * NODE_CPUS;
    }

    String argument() {
      return nodes + "," + apps + "," + parents + "," + leaves;
    }
  }

  /** One of Hadoop's schedulers, with its placements a second and its heap for a container. */
  private record Peer(String name, Map<Scenario, double[]> rates, double bytes) {
    static Peer run(String scheduler) {
      int small = WARM_UP_ROUNDS + ROUNDS;
      List<String> rounds = new ArrayList<>(nCopies(small, SMALL.argument()));
      rounds.addAll(nCopies(HADOOPS_LARGE_ROUNDS, LARGE.argument()));
      try (Island island = new Island();
          RealYarn yarn = new RealYarn(island)) {
        double[] all = yarn.place(scheduler, rounds);
        System.out.println("Hadoop's " + scheduler + ": " + Arrays.toString(all));
        return new Peer(
            "Hadoop's " + scheduler,
            Map.of(
                SMALL,
                copyOfRange(all, WARM_UP_ROUNDS, small),
                LARGE,
                copyOfRange(all, small, rounds.size())),
            all[rounds.size()]);
      }
    }
  }

  /** Both sides warm up on the small scenario alone, and each row has Hadoop's better scheduler. */
  @Test
  void placementsASecondAndHeap() {
    List<Peer> peers = SCHEDULERS.stream().map(Peer::run).toList();
    for (String scheduler : SCHEDULERS) {
      filling(scheduler, SMALL, WARM_UP_ROUNDS, peers).target(5).record();
      filling(scheduler, LARGE, 0, peers).target(25).record();
    }
    heap(peers.stream().min(comparing(Peer::bytes)).orElseThrow());
  }

  /**
   * Random containers end, and the cluster is topped up again. The time includes the exits, and 100
   * ms pass between turns.
   */
  @Thorough
  @ParameterizedTest
  @CsvSource({"fair, 95", "fair, 100", "capacity, 95", "capacity, 100"})
  void churn(String scheduler, int percent) {
    Cluster cluster = new Cluster(scheduler, LARGE, 64, MIXED_SIZES, 10_000);
    cluster.topUp(percent / 100.0);
    double[] rates =
        rounds(
            2,
            ROUNDS,
            () -> {
              long before = cluster.grants;
              double took =
                  millis(
                      () ->
                          IntStream.range(0, 50)
                              .forEach(
                                  turn -> {
                                    cluster.release(BATCH);
                                    cluster.topUp(percent / 100.0);
                                  }));
              return (cluster.grants - before) * 1000.0 / took;
            });
    assertThat(cluster.fullness()).isGreaterThan(0.94);
    Figure.rate(
            "Placements with as many exits, %d%% full, %s".formatted(percent, scheduler),
            "/s",
            rates)
        .record();
  }

  private static Figure filling(String scheduler, Scenario scenario, int warmUp, List<Peer> peers) {
    int containers = scenario.containers();
    double[] rates =
        rounds(
            warmUp,
            ROUNDS,
            () -> {
              Cluster cluster =
                  new Cluster(
                      scheduler,
                      scenario,
                      NODE_CPUS,
                      List.of(ONE_SIZE),
                      2 * containers / scenario.apps);
              System.gc(); // The last round's cluster is not this one's garbage.
              double took = millis(() -> cluster.grant(containers));
              assertThat(cluster.fullness()).isEqualTo(1);
              return containers * 1000.0 / took;
            });
    Peer faster =
        peers.stream().max(comparing(peer -> median(peer.rates.get(scenario)))).orElseThrow();
    return Figure.rate(
            String.format(
                Locale.US,
                "Placements, %,d nodes, %,d apps, %d queues, %s",
                scenario.nodes,
                scenario.apps,
                scenario.leaves,
                scheduler),
            "/s",
            rates)
        .against(faster.name + ", the faster of its two", faster.rates.get(scenario));
  }

  /**
   * A standby's copy is built from decoded entries, so that it shares no object with the active
   * one's by accident. The containers have all started.
   */
  private static void heap(Peer leaner) {
    Cluster active =
        new Cluster(
            "fair",
            LARGE,
            MILLION / LARGE.nodes,
            List.of(Resources.of(Sizes.GIB / 2, 1)),
            2 * MILLION / LARGE.apps);
    long before = liveHeap();
    ClusterState[] standby = {ClusterState.restore(active.state.snapshot())};
    while (active.grants < MILLION) {
      active.grant(active.grants + BATCH);
      active
          .startGranted()
          .forEach(entry -> standby[0].apply(Codec.decode(Codec.encode(entry), Entry.class)));
    }
    assertThat(standby[0].nodes().stream().mapToInt(node -> standby[0].heldOn(node).size()).sum())
        .isEqualTo(MILLION);
    long withBoth = liveHeap();
    standby[0] = null;
    long withActive = liveHeap();
    Reference.reachabilityFence(active);

    String rival =
        String.format(Locale.US, "%s scheduler, with %,d", leaner.name, LARGE.containers());
    Figure.cost(
            "Heap for each of 1,000,000 containers, in a copy of the state",
            "bytes",
            (double) (withBoth - withActive) / MILLION)
        .against(rival, leaner.bytes)
        .limit(500)
        .record();
    Figure.cost(
            "Heap for each, in the active one with its scheduler",
            "bytes",
            (double) (withActive - before) / MILLION)
        .against(rival, leaner.bytes)
        .record();
  }

  /** The serial collector leaves some garbage in place in all but each fourth full collection. */
  private static long liveHeap() {
    return LongStream.range(0, 4)
        .map(
            collection -> {
              System.gc();
              return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
            })
        .min()
        .orElseThrow();
  }

  private static final class Cluster {
    final ClusterState state = new ClusterState();
    final List<Entry.ContainerGranted> granted = new ArrayList<>();
    final Random random = new Random(1);
    final Scenario scenario;
    final Engine engine;
    long grants;
    long heldBytes;
    long nowMillis;

    Cluster(String scheduler, Scenario scenario, int nodeCpus, List<Resources> sizes, int demand) {
      this.scenario = scenario;
      engine =
          new Engine(
              state,
              1,
              new SchedulerPlugins(
                  List.of(new FairPlugin(), new CapacityPlugin()), queues(scheduler)),
              EngineLimits.DEFAULT);
      for (int node = 0; node < scenario.nodes; node++) {
        engine.join(
            new NodeProfile(
                "node" + node,
                "",
                Resources.of(NODE_GIBIBYTES * Sizes.GIB, nodeCpus),
                "rack" + node / 40,
                List.of(),
                "",
                "",
                0,
                ""),
            List.of(),
            0);
      }
      for (int index = 0; index < scenario.apps; index++) {
        Ask ask = Ask.of("t", demand, sizes.get(random.nextInt(sizes.size())), Launch.of("true"));
        AppSpec spec =
            AppSpec.ofTasks("app", List.of(TaskSpec.of("t", 1, ask.resources(), ask.launch())))
                .withQueue(
                    "root.p%d.q%d"
                        .formatted(
                            index % scenario.leaves % scenario.parents, index % scenario.leaves));
        AppId app =
            engine.submit(new SubmitRequest(USER, spec, MasterSpec.EXTERNAL, null), 0).reply().id();
        engine.callAsMaster(app, 0, 1, new MasterCall.AddAsk(ask), 0);
      }
    }

    void grant(long total) {
      while (grants < total) {
        long before = grants;
        place(BATCH);
        assertThat(grants).isGreaterThan(before);
      }
    }

    /** Returns the entries of the grants since the last call, and of their starts. */
    List<Entry> startGranted() {
      List<Entry> entries = new ArrayList<>(granted);
      for (Entry.ContainerGranted grant : granted) {
        NodeEvent started =
            new NodeEvent.Started(grant.container(), grant.container().number(), null);
        entries.addAll(engine.onNodeEvents(grant.node(), List.of(started), nowMillis).entries());
      }
      assertThat(entries.size()).isEqualTo(2 * granted.size());
      granted.clear();
      return entries;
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
        engine.onNodeEvents(
            ending.node(),
            List.of(new NodeEvent.Ended(ending.container(), Exit.of(ExitCause.EXITED, 0, ""))),
            nowMillis);
      }
    }

    double fullness() {
      return (double) heldBytes / scenario.nodes / NODE_GIBIBYTES / Sizes.GIB;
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

    private QueueConfig queues(String scheduler) {
      StringBuilder file = new StringBuilder("scheduler: " + scheduler + "\nqueues:\n");
      for (int parent = 0; parent < scenario.parents; parent++) {
        file.append("  p%d:\n    queues:\n".formatted(parent));
        for (int leaf = parent; leaf < scenario.leaves; leaf += scenario.parents) {
          file.append("      q%d: {weight: %d}\n".formatted(leaf, 1 + leaf % 3));
        }
      }
      return new QueueText("queues.yaml", file.toString(), null, null).parse();
    }
  }
}
