package io.weft.simulator;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import io.weft.simulator.MasterSimulation.TaskRun;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Users' masters under faults. {@code -Dseed=N} replays one. */
class MasterSimulationTest {
  private static final Resources SIZE = Resources.of(512 * Sizes.MIB, 0.25);
  private static final Launch WORK = Launch.of("work");

  /**
   * Two stages, of which the first chooses its work late. It saves a checkpoint at every third
   * exit.
   */
  private static final class Stages extends MasterVerticle {
    private int exits;

    @Override
    protected void onStart(Attempt attempt) {
      exits = attempt.checkpoint().map(saved -> saved.getInt(0)).orElse(0);
      finishWhen(
          run(Ask.of("first", config().getInteger("count"), SIZE), 1)
              .compose(done -> run(Ask.of("second", 3, SIZE, WORK)))
              .map(done -> exits + 1 + " exits"));
    }

    @Override
    protected void onGranted(Container container) {
      launch(container.id(), WORK);
    }

    @Override
    protected void onExit(Container container, Exit exit) {
      if (++exits % 3 == 0) {
        checkpoint(Buffer.buffer().appendInt(exits));
      }
    }
  }

  /**
   * A master that cancels the last two of its ten asks. Each of those needs a whole node, and no
   * node is empty while the others run.
   */
  private static final class Canceller extends MasterVerticle {
    private int exits;

    @Override
    protected void onStart(Attempt attempt) {
      IntStream.range(0, 10)
          .forEach(n -> ask(Ask.of("ask" + n, 1, n < 8 ? SIZE : NodeManagerHost.CAPACITY, WORK)));
      cancel("ask8");
      cancel("ask9");
    }

    @Override
    protected void onExit(Container container, Exit exit) {
      if (++exits == 8) {
        finish(Outcome.succeeded());
      }
    }
  }

  /** A master that never launches what it is granted. */
  private static final class Forgetful extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      finishWhen(run(Ask.of("idle", 1, SIZE)));
    }

    @Override
    protected void onGranted(Container container) {}
  }

  /** A master that waits for a container that no node could hold. */
  private static final class Greedy extends MasterVerticle {
    @Override
    protected void onStart(Attempt attempt) {
      ask(Ask.of("huge", 1, Resources.of(64 * Sizes.GIB, 1), WORK));
    }
  }

  static LongStream seeds() {
    Long chosen = Long.getLong("seed");
    System.out.println("MasterSimulationTest -Dseed=" + (chosen == null ? "0..19" : chosen));
    return chosen == null ? LongStream.range(0, Long.getLong("seeds", 20)) : LongStream.of(chosen);
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void eachTaskSucceedsOnceAndEachExitIsHeardOnce(long seed) {
    MasterSimulation.Result result =
        new MasterSimulation(
                Stages::new,
                new JsonObject().put("count", 12),
                (task, launch) ->
                    new TaskRun(
                        Duration.ofSeconds(4L + task.index()),
                        task.index() == 5 && task.attempt() == 1 ? 1 : 0))
            .run(seed);

    assertThat(result.violation()).isNull();
    assertThat(result.outcome()).isEqualTo(Outcome.succeeded(tasks(result).count() + " exits"));
    assertThat(
            tasks(result)
                .filter(each -> each.exit().succeeded())
                .map(each -> each.task().toString()))
        .hasSize(15)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest(name = "-Dseed={0}")
  @MethodSource("seeds")
  void exactlyEightOfTenStartWhileAThirdOfAllMessagesGoWrong(long seed) {
    MasterSimulation.Result result =
        running(Canceller::new).withOnlyMessageFaults(1 / 3.0).run(seed);

    assertThat(result.violation()).isNull();
    assertThat(tasks(result))
        .hasSize(8)
        .allMatch(each -> each.pid() != null && each.exit().succeeded());
  }

  @Test
  void aGrantThatIsNeverLaunchedExpires() {
    assertThat(running(Forgetful::new).withOnlyMessageFaults(0.01).run(0).outcome())
        .isEqualTo(Outcome.failed(124, "idle was not launched within 1m of its grant"));
  }

  @Test
  void aRefusalThatTheMasterIgnoresEndsItsApp() {
    assertThat(running(Greedy::new).run(0).outcome().message())
        .contains("needs 64 GiB, 1 cpu, which no node can fit");
  }

  @Test
  void aMasterThatDoesNotSurviveARestartIsFoundOut() {
    Supplier<MasterVerticle> fragile =
        () ->
            new MasterVerticle() {
              @Override
              protected void onStart(Attempt attempt) {
                ask(Ask.of("attempt" + attempt.number(), 2, SIZE, WORK));
              }

              @Override
              protected void onExit(Container container, Exit exit) {
                finish(Outcome.succeeded());
              }
            };

    assertThat(
            LongStream.range(0, 100)
                .mapToObj(running(fragile)::run)
                .anyMatch(result -> tasks(result).count() > 2))
        .isTrue();
  }

  private static MasterSimulation running(Supplier<MasterVerticle> master) {
    return new MasterSimulation(
        master, new JsonObject(), (task, launch) -> new TaskRun(Duration.ofSeconds(20), 0));
  }

  private static Stream<Container> tasks(MasterSimulation.Result result) {
    return result.containers().stream().filter(container -> container.task() != null);
  }
}
