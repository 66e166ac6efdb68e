package io.weft.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppState;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Reason;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.Effect;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.decision.Quotas;
import io.weft.engine.decision.StateLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.MasterSpec;
import io.weft.engine.state.Node;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.NodeReport;
import io.weft.protocol.session.NodeEvent;
import io.weft.protocol.session.NodeOrder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random submits, asks, exits, lost orders and restarts, with the engine's promises checked after
 * each.
 */
class RandomHistoryTest {
  private static final int STEPS = 250;
  private static final EngineLimits LIMITS =
      new EngineLimits(
          Duration.ofSeconds(5),
          Duration.ofSeconds(2),
          Duration.ofSeconds(3),
          3,
          1000,
          1000,
          Duration.ofDays(1),
          Quotas.DEFAULT,
          StateLimits.NONE);
  private static final List<NodeProfile> NODES =
      List.of(
          EngineHarness.node("a", 4),
          EngineHarness.node("b", Resources.of(8 * Sizes.GIB, 2.5)),
          EngineHarness.node("c", Resources.of(6 * Sizes.GIB, 4).with("gpu", 2)));

  static LongStream seeds() {
    return Seeds.of(RandomHistoryTest.class, 30);
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void promisesHoldAndEverythingSettles(long seed) {
    History history = new History(seed);
    history.run();
    history.heal();
    assertThat(history.cluster.state().apps())
        .isNotEmpty()
        .allMatch(App::isSettled, "settles with -Dseed=" + seed);
    assertThat(history.cluster.state().nodes())
        .allMatch(node -> node.allocated().equals(Resources.NONE));
    assertThat(history.held.values()).allMatch(Map::isEmpty, "no node keeps a container");
  }

  @Test
  void aSeedReplaysExactly() {
    assertThat(new History(1).run())
        .isEqualTo(new History(1).run())
        .isNotEqualTo(new History(2).run());
  }

  private static final class History {
    final EngineHarness cluster = new EngineHarness(EngineHarness.BY_PRIORITY, LIMITS);

    /** By node, the last event of each container that it has. */
    final Map<String, Map<ContainerId, NodeEvent>> held = new TreeMap<>();

    final Set<String> connected = new TreeSet<>();
    final Map<AppId, AppState> finalStates = new HashMap<>();
    final Random random;
    final long seed;

    History(long seed) {
      this.seed = seed;
      this.random = new Random(seed);
      NODES.forEach(node -> held.put(node.id(), new TreeMap<>()));
    }

    String run() {
      return cluster.during(
          () -> {
            for (int step = 0; step < STEPS; step++) {
              act(NODES.get(random.nextInt(NODES.size())));
              deliver();
              check();
            }
          });
    }

    void heal() {
      cluster.state().apps().stream()
          .map(app -> app.id().toString())
          .toList()
          .forEach(cluster::kill);
      deliver();
      NODES.forEach(this::join);
      check();
    }

    private void act(NodeProfile node) {
      int dice = random.nextInt(100);
      if (dice < 12) {
        cluster.submit(
            new SubmitRequest(
                EngineHarness.OWNER,
                EngineHarness.spec("job", random.nextInt(3)),
                MasterSpec.BATCH,
                null));
      } else if (dice < 24) {
        join(node);
      } else if (dice < 27) {
        cluster.disconnect(node.id());
        connected.remove(node.id());
      } else if (dice < 28) {
        held.get(node.id()).clear(); // A reboot.
        join(node);
      } else if (dice < 30) {
        cluster.restart();
        connected.clear();
      } else if (dice < 36) {
        cluster.elapse(
            random.nextInt(8),
            connected.stream().filter(each -> random.nextInt(5) > 0).toArray(String[]::new));
      } else {
        List<ContainerId> containers = List.copyOf(held.get(node.id()).keySet());
        if (!containers.isEmpty()) {
          advance(node.id(), containers.get(random.nextInt(containers.size())));
        }
      }
    }

    private void advance(String node, ContainerId id) {
      NodeEvent last = held.get(node).get(id);
      boolean master =
          cluster.state().findLive(id).filter(container -> container.task() == null).isPresent();
      int dice = random.nextInt(10);
      if (last instanceof NodeEvent.Preparing) {
        report(node, new NodeEvent.Started(id, id.number(), null));
      } else if (last instanceof NodeEvent.Ended) {
        report(node, last);
      } else if (!master || dice == 0) {
        report(node, new NodeEvent.Ended(id, Exit.of(ExitCause.EXITED, random.nextInt(2), "")));
      } else {
        cluster.send(
            node,
            new NodeEvent.FromMaster(
                id, 1, dice == 1 ? new MasterCall.Finish(Outcome.succeeded()) : randomAsk()));
      }
    }

    /** Its key decides its content, so many are repeats. */
    private MasterCall randomAsk() {
      int key = random.nextInt(6);
      Resources size = Resources.of((1 + key % 3) * Sizes.GIB, 0.5 + key % 2).with("gpu", key / 5);
      return new MasterCall.AddAsk(Ask.of("k" + key, 1 + key, size, Launch.of("true")));
    }

    private void join(NodeProfile node) {
      cluster.join(node, held.get(node.id()).values().toArray(NodeEvent[]::new));
      connected.add(node.id());
      deliver();
    }

    private void report(String node, NodeEvent event) {
      held.get(node).put(((NodeEvent.OfContainer) event).container(), event);
      cluster.send(node, event);
    }

    /** Orders for a node without a session are lost. */
    private void deliver() {
      for (List<Effect> due = cluster.takeEffects(); !due.isEmpty(); due = cluster.takeEffects()) {
        for (Effect effect : due) {
          if (effect instanceof Effect.EndSession end) {
            connected.remove(end.node());
          } else if (effect instanceof Effect.StartContainer start
              && connected.contains(start.grant().node())) {
            held.get(start.grant().node())
                .putIfAbsent(start.grant().id(), new NodeEvent.Preparing(start.grant().id()));
          } else if (effect instanceof Effect.SendOrder send && connected.contains(send.node())) {
            obey(send.node(), send.order());
          }
        }
      }
    }

    private void obey(String node, NodeOrder order) {
      if (order instanceof NodeOrder.Forget forget) {
        held.get(node).remove(forget.container());
      } else if (order instanceof NodeOrder.Stop stop
          && held.get(node).containsKey(stop.container())) {
        report(node, new NodeEvent.Ended(stop.container(), Exit.of(ExitCause.KILLED, 137, "")));
      }
    }

    private void check() {
      String replay = "-Dseed=" + seed;
      List<Container> live =
          cluster.state().apps().stream().flatMap(app -> app.containers().live().stream()).toList();
      for (Node node : cluster.state().nodes()) {
        Resources sum =
            live.stream()
                .filter(each -> each.node().equals(node.id()))
                .map(Container::resources)
                .reduce(Resources.NONE, Resources::plus);
        assertThat(node.allocated())
            .as(replay)
            .isEqualTo(sum)
            .matches(it -> it.fitsIn(node.profile().capacity()), "is not overbooked");
      }
      for (App app : cluster.state().apps()) {
        if (app.hasEnded() || finalStates.containsKey(app.id())) {
          assertThat(finalStates.computeIfAbsent(app.id(), id -> app.state()))
              .as(replay)
              .isEqualTo(app.state());
        }
        assertThat(app.containers().all().stream().map(Container::task).filter(Objects::nonNull))
            .as(replay)
            .doesNotHaveDuplicates();
        if (waitingSizes(app).anyMatch(this::fitsAHealthyNode)) {
          List<Reason> why = cluster.reports().why(app, 0);
          assertThat(why).as(replay).anyMatch(reason -> reason.code().startsWith("reserv"));
        }
      }
    }

    private static Stream<Resources> waitingSizes(App app) {
      boolean needsMaster = !app.hasEnded() && app.containers().master().isEmpty();
      return Stream.concat(
          app.asks().heads().stream().map(head -> head.ask().resources()),
          needsMaster ? Stream.of(Resources.NONE) : Stream.of());
    }

    /** By brute force, which the placement index must agree with. */
    private boolean fitsAHealthyNode(Resources size) {
      return cluster.reports().nodes().stream()
          .anyMatch(
              node ->
                  node.state() == NodeReport.State.HEALTHY
                      && size.fitsIn(node.capacity().minus(node.allocated())));
    }
  }
}
