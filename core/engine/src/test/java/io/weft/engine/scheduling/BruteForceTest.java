package io.weft.engine.scheduling;

import static io.weft.engine.ClusterDriver.ADMIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.Task;
import io.weft.engine.Engine;
import io.weft.engine.EngineHarness;
import io.weft.engine.Seeds;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.decision.EngineLimits;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.NodeProfile;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.session.NodeEvent;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every grant is the one that {@link BruteForce} makes. Time stands still, so nothing is reserved
 * or preempted.
 */
class BruteForceTest {
  private static final int STEPS = 300;
  private static final List<String> PARENTS = List.of("root", "root.a", "root.a.deep", "root.b");
  private static final List<String> LEAVES =
      List.of("root.c", "root.a.x", "root.a.deep.x", "root.a.deep.y", "root.b.x", "root.b.y");

  private final ClusterState state = new ClusterState();
  private final BruteForce oracle = new BruteForce(state, new TreeMap<>());
  private Random random;
  private Engine engine;
  private int grants;
  private int asks;

  static LongStream seeds() {
    return Seeds.of(BruteForceTest.class, 40);
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void theIndexesChangeNoDecision(long seed) {
    random = new Random(seed * 7919);
    Stream.concat(PARENTS.stream(), LEAVES.stream())
        .forEach(
            path ->
                oracle
                    .queues()
                    .put(
                        path,
                        new BruteForce.QueueSettings(
                            1 + random.nextInt(4), limit(120), limit(30))));
    engine = new Engine(state, 1, new SchedulerPlugins(oracle.asPolicy()), EngineLimits.DEFAULT);
    IntStream.range(0, 3).forEach(n -> join());

    for (int step = 0; step < STEPS; step++) {
      act();
      while (random.nextInt(20) > 0 && grantsWhatTheOracleDoes()) {
        grants++;
      }
    }

    assertThat(grants).isGreaterThan(20);
  }

  private boolean grantsWhatTheOracleDoes() {
    Optional<BruteForce.Choice> expected = oracle.next();
    List<Entry.ContainerGranted> granted =
        engine.place(1, 0).entries().stream().map(Entry.ContainerGranted.class::cast).toList();
    assertThat(granted)
        .as("grant %d, for %s", grants, expected)
        .hasSize(expected.map(BruteForce.Choice::gangSize).orElse(0));
    expected.ifPresent(
        choice -> {
          assertThat(granted)
              .as("grant %d, for %s", grants, choice)
              .allMatch(
                  each ->
                      each.app().equals(choice.app()) && each.askKey().equals(choice.ask().key()));
          assertThat(granted.get(0).node()).isEqualTo(choice.node());
        });
    assertThat(state.nodes()).allMatch(node -> node.allocated().fitsIn(node.profile().capacity()));
    return expected.isPresent();
  }

  private void act() {
    List<App> live = state.apps().stream().filter(app -> !app.hasEnded()).toList();
    int dice = random.nextInt(100);
    if (live.isEmpty() || dice < 8) {
      AppSpec spec =
          AppSpec.ofTasks("job", EngineHarness.spec("job", 0).tasks())
              .withQueue(pick(LEAVES))
              .withPriority(random.nextInt(2));
      engine.submit(
          new SubmitRequest(
              new Caller("user" + random.nextInt(3), List.of(), Caller.Role.USER),
              spec,
              MasterSpec.EXTERNAL,
              null),
          0);
      return;
    }
    AppId app = pick(live).id();
    if (dice < 11) {
      join();
    } else if (dice < 13) {
      engine.kill(ADMIN, app, 0);
    } else if (dice < 16) {
      engine.move(ADMIN, app, pick(LEAVES), 0);
    } else if (dice < 19) {
      engine.prioritize(ADMIN, app, random.nextInt(3), 0);
    } else if (dice < 55) {
      ask(app);
    } else {
      List<Container> held =
          state.apps().stream().flatMap(each -> each.containers().live().stream()).toList();
      Stream.generate(() -> pick(held))
          .limit(Math.min(3, held.size()))
          .distinct()
          .forEach(
              each ->
                  engine.onNodeEvents(
                      each.node(),
                      List.of(new NodeEvent.Ended(each.id(), Exit.of(ExitCause.EXITED, 0, ""))),
                      0));
    }
  }

  /** Many sizes, so that the masks take more than one word and their bits are used again. */
  private void ask(AppId app) {
    Resources size =
        Resources.of((1 + random.nextInt(16)) * Sizes.GIB / 2, 0.5 * (1 + random.nextInt(6)))
            .with("gpu", random.nextInt(10) / 9);
    Placement placement =
        new Placement(
            List.of(),
            List.of(),
            random.nextInt(6) == 0 ? List.of("ssd") : List.of(),
            random.nextInt(6) == 0 ? Placement.Spread.ONE_PER_NODE : Placement.Spread.NONE,
            random.nextInt(6) == 0,
            List.of());
    int count = 1 + random.nextInt(placement.gang() ? 3 : 8);
    String key = "ask" + ++asks;
    engine.callAsMaster(
        app,
        0,
        1,
        new MasterCall.AddAsk(
            new Ask(
                key,
                count,
                size,
                random.nextInt(3),
                Launch.of("true"),
                new Task(key, 0, count, 1),
                placement)),
        0);
  }

  /** Each of the first three nodes can fit a container of any ask. */
  private void join() {
    boolean fitsAnyAsk = state.nodes().size() < 3;
    Resources capacity =
        Resources.of((8 + random.nextInt(16)) * Sizes.GIB, 3 + random.nextInt(10))
            .with("gpu", fitsAnyAsk ? 2 : random.nextInt(2));
    engine.join(
        new NodeProfile(
            "n" + (100 + state.nodes().size()),
            "",
            capacity,
            "rack",
            fitsAnyAsk || random.nextBoolean() ? List.of("ssd") : List.of(),
            "",
            "",
            0,
            ""),
        List.of(),
        0);
  }

  private Resources limit(int gibibytes) {
    return random.nextInt(3) > 0
        ? null
        : Resources.of((20 + random.nextInt(gibibytes)) * Sizes.GIB, 10 + random.nextInt(gibibytes))
            .with("gpu", 3);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
