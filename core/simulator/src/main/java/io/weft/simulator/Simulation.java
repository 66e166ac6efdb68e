package io.weft.simulator;

import io.vertx.core.Future;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.controller.EngineCall;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Image;
import io.weft.journal.raft.JournalSettings;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Keyring;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import io.weft.sdk.internal.MasterFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Simulates a cluster, with the real journal, engine, sessions and masters, on one thread and
 * virtual time. A run submits work under faults, heals the faults, and then requires that
 * everything settles. The seed decides everything, including the cluster's size, so a run replays
 * exactly.
 */
public final class Simulation {
  private static final Keyring KEYS =
      new Keyring(new ClusterKey(new byte[ClusterKey.LENGTH_BYTES]));
  private static final long FAULTY_MILLIS = 40_000;
  private static final long SETTLE_TIMEOUT_MILLIS = 180_000;
  private static final long POLL_MILLIS = 500;

  /**
   * How a run went.
   *
   * @param violation what went wrong first, or null
   * @param story its faults and takeovers, one a line
   */
  public record Result(@Nullable String violation, List<String> story) {}

  private final SchedulerPlugin scheduler;
  private final QueueConfig queues;
  private final List<MasterFactory> masters;
  private final Set<Flaw> flaws;
  private final Script script;

  /**
   * Creates a simulation of a scheduler plugin. {@code queueFile} is the text of the scheduler's
   * queue file, and jobs and services are submitted to any of its leaf queues.
   */
  public Simulation(SchedulerPlugin scheduler, String queueFile) {
    this(scheduler, queueFile, builtInMasters(), Set.of(), Script.RANDOM);
  }

  Simulation(
      SchedulerPlugin scheduler,
      String queueFile,
      List<MasterFactory> masters,
      Set<Flaw> flaws,
      Script script) {
    this.script = script;
    this.scheduler = scheduler;
    this.queues = new QueueText("the queue file", queueFile, null, null).parse(scheduler.name());
    this.masters = List.copyOf(masters);
    this.flaws = flaws;
  }

  static List<MasterFactory> builtInMasters() {
    return ServiceLoader.load(MasterFactory.class).stream()
        .map(ServiceLoader.Provider::get)
        .toList();
  }

  /** Runs the simulation once. Several runs may be made in parallel. */
  public Result run(long seed) {
    return run(seed, state -> {});
  }

  Result run(long seed, Consumer<ClusterState> onEnd) {
    Timeline time = new Timeline(seed);
    try {
      run(build(time), onEnd);
    } catch (RuntimeException | AssertionError e) {
      time.violate("a daemon threw " + ExceptionUtils.getStackTrace(e));
    }
    return time.result();
  }

  World build(Timeline time) {
    Promises promises = new Promises(time);
    World world =
        new World(
            time,
            new VirtualNetwork(time),
            new VirtualClients(time),
            promises,
            new VirtualReceiver(time, promises.alerts()),
            flaws,
            script,
            new ArrayList<>(),
            new ArrayList<>());
    int size = time.oneOf(List.of(1, 3, 3, 3, 3, 3, 5));
    boolean witness = size > 1 && time.chance(0.4);
    int appendsPerSnapshot = time.oneOf(List.of(10, 40, 1000));
    for (int number = 1; number <= size; number++) {
      JournalSettings settings =
          new JournalSettings("rm" + number, KEYS, size, Duration.ofSeconds(1), appendsPerSnapshot);
      world
          .resourceManagers()
          .add(new ResourceManagerHost(settings, witness && number == size, plugins(), world));
    }
    for (int number = time.random().nextInt(2, 6); number > 0; number--) {
      world.nodes().add(0, new NodeManagerHost("node" + number, masters, world));
    }
    time.log(
        world.hosts()
            + (witness ? ", with a witness" : "")
            + ", a snapshot every "
            + appendsPerSnapshot
            + " appends");
    return world;
  }

  private SchedulerPlugins plugins() {
    return new SchedulerPlugins(List.of(scheduler), queues);
  }

  private void run(World world, Consumer<ClusterState> onEnd) {
    Workload workload = new Workload(world, plugins().configured().report().queues(), queues);
    FaultInjector faultInjector = new FaultInjector(world);
    world.hosts().forEach(Host::start);
    workload.start();
    faultInjector.start();
    world.time().runFor(FAULTY_MILLIS);
    workload.stop();
    faultInjector.stop();
    world.receiver().heal();

    await(
        world, "every call is answered", () -> faultInjector.areHealed() && workload.isAnswered());
    await(
        world,
        "every job ends and every service is ready",
        () ->
            apps(world)
                .filter(all -> all.stream().allMatch(app -> isSettled(app, world)))
                .isPresent());
    await(
        world,
        "every proxy leads to the ready instances",
        () -> apps(world).filter(workload::areProxiesInStep).isPresent());
    await(
        world,
        "the autoscaled service has followed its load, and sleeps",
        () -> apps(world).filter(workload::hasFollowedLoad).isPresent());
    await(
        world,
        "a bad canary is reverted, and a good one promoted",
        () -> apps(world).filter(workload::hasSettledCanaries).isPresent());
    workload.killServices();
    await(
        world,
        "every node is empty",
        () -> workload.isAnswered() && world.nodes().stream().allMatch(NodeManagerHost::isEmpty));
    await(
        world,
        "every alert is delivered",
        () -> read(world, reports -> AlertWorkload.isDone(reports.state())).orElse(false));
    await(
        world,
        "every ResourceManager is in step",
        () -> world.members().stream().allMatch(ResourceManagerHost::seesAllInSync));
    await(
        world,
        "every copy of the state is the same, and holds nothing",
        () ->
            finalState(world)
                .map(
                    state -> {
                      world.promises().auditFinalState(state);
                      onEnd.accept(state);
                      return true;
                    })
                .orElse(false));
  }

  static void await(World world, String what, BooleanSupplier condition) {
    Timeline time = world.time();
    for (long deadline = time.nowMillis() + SETTLE_TIMEOUT_MILLIS;
        !time.isBroken() && !condition.getAsBoolean();
        time.runFor(POLL_MILLIS)) {
      time.check(
          time.nowMillis() < deadline,
          () ->
              "5: "
                  + SETTLE_TIMEOUT_MILLIS / 1000
                  + " s after the faults have stopped, it has not come about that "
                  + what
                  + (world.active().isPresent()
                      ? ""
                      : "; none is active: "
                          + world.resourceManagers().stream()
                              .map(ResourceManagerHost::status)
                              .toList()));
    }
  }

  private static Optional<List<AppReport>> apps(World world) {
    return read(world, Reports::apps);
  }

  private static <R> Optional<R> read(World world, Function<Reports, R> question) {
    Optional<Future<R>> asked =
        world.active().map(active -> active.call(EngineCall.reading(question)));
    world.time().runFor(POLL_MILLIS);
    return asked.map(Future::result);
  }

  private static boolean isSettled(AppReport app, World world) {
    RolloutReport rollout = app.rollout();
    return (rollout == null || VolumeWorkload.hasEnded(app))
        ? (app.state().isFinal() || app.isProxy())
        : !VolumeWorkload.lacksNodes(app, world)
            && rollout.services().stream()
                .allMatch(
                    service ->
                        service.ready() == service.instances() + rollout.canariesOf(service));
  }

  private static Optional<ClusterState> finalState(World world) {
    List<CompletableFuture<List<Image>>> asked =
        world.members().stream()
            .map(host -> host.journal().inspect(ClusterState::snapshot))
            .toList();
    world.time().runFor(POLL_MILLIS);
    List<List<Image>> copies =
        asked.stream().map(copy -> copy.getNow(List.of())).distinct().toList();
    return Optional.of(ClusterState.restore(copies.get(0)))
        .filter(state -> copies.size() == 1 && state.apps().stream().allMatch(App::isSettled));
  }
}
