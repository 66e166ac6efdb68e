package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.json.JsonObject;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Outcome;
import io.weft.api.Task;
import io.weft.api.VerticleSpec;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.state.App;
import io.weft.engine.state.MasterSpec;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.internal.MasterFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a user's master on a simulated cluster, under seeded faults: the master and its node crash,
 * ResourceManagers take over, and messages are lost, late and repeated. The master is real, and its
 * containers are simulated. The master may use its config and one-off timers, and nothing else of
 * Vert.x.
 *
 * <p>There are two to five nodes, each of 4 GiB and 4 cpus. The faults last for 40 seconds, and the
 * app must end within three minutes of that.
 */
public final class MasterSimulation {
  private static final String NAME = "simulated";

  /** What a container's process does: it exits with a code after some time. */
  public record TaskRun(Duration time, int exitCode) {
    public static final TaskRun UNTIL_STOPPED = new TaskRun(Duration.ofDays(365), 0);
  }

  /**
   * How a run went.
   *
   * @param violation what went wrong with the cluster or the master, or null
   * @param outcome how the app ended, unless there is a violation
   * @param containers all of the app's containers, including its masters'
   * @param story the faults and takeovers, one a line
   */
  public record Result(
      @Nullable String violation,
      @Nullable Outcome outcome,
      List<Container> containers,
      List<String> story) {}

  private final Supplier<? extends MasterVerticle> master;
  private final Script script;

  /**
   * Creates a simulation of one app.
   *
   * @param master creates the master, once for each attempt
   * @param config the master's config
   * @param tasks says what each container's process does. It must always give the same answer for
   *     the same task and launch.
   */
  public MasterSimulation(
      Supplier<? extends MasterVerticle> master,
      JsonObject config,
      BiFunction<Task, Launch, TaskRun> tasks) {
    this(master, new Script(tasks, config.copy(), request(config), 0));
  }

  private MasterSimulation(Supplier<? extends MasterVerticle> master, Script script) {
    this.master = master;
    this.script = script;
  }

  /**
   * Returns a simulation whose only faults are in messages: this fraction of them is lost, late or
   * repeated.
   */
  public MasterSimulation withOnlyMessageFaults(double part) {
    if (!(part > 0 && part <= 1)) {
      throw new IllegalArgumentException("the part is above 0 and at most 1, not " + part);
    }
    return new MasterSimulation(
        master, new Script(script.tasks(), script.config(), script.onlyApp(), part));
  }

  /**
   * Runs the app once. The same seed gives exactly the same run, if the master is deterministic.
   */
  public Result run(long seed) {
    List<App> ended = new ArrayList<>();
    Simulation.Result result =
        new Simulation(
                new SingleQueue(),
                "scheduler: " + NAME,
                List.of(new Factory(master)),
                Set.of(),
                script)
            .run(seed, state -> ended.addAll(state.apps()));
    App app = result.violation() == null ? ended.get(0) : null;
    return new Result(
        result.violation(),
        app == null ? null : requireNonNull(app.ended()).outcome(),
        app == null ? List.of() : List.copyOf(app.containers().all()),
        result.story());
  }

  private static SubmitRequest request(JsonObject config) {
    FileRef jar = new FileRef("master.jar", "0".repeat(64), false);
    Launch launch = Launch.ofVerticle(NAME, List.of(jar), config.encode());
    return new SubmitRequest(
        Workload.USER,
        AppSpec.ofMaster(NAME, new CustomMaster(launch, VerticleSpec.DEFAULT_SIZE, false)),
        new MasterSpec(NAME, VerticleSpec.DEFAULT_SIZE),
        NAME);
  }

  private record Factory(Supplier<? extends MasterVerticle> master) implements MasterFactory {
    @Override
    public String name() {
      return NAME;
    }

    @Override
    public MasterVerticle create() {
      return master.get();
    }
  }

  private record SingleQueue() implements SchedulerPlugin, SchedulingPolicy {
    @Override
    public String name() {
      return NAME;
    }

    @Override
    public SchedulingPolicy createPolicy(QueueFile file) {
      return this;
    }

    @Override
    public String place(Submission app) {
      return QueueInfo.ROOT + ".default";
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of();
    }
  }
}
