package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Promise;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.TaskRules;
import io.weft.api.TaskSpec;
import io.weft.api.When;
import io.weft.controller.EngineCall;
import io.weft.engine.apps.SubmitRequest;
import io.weft.engine.query.Reports;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.QueueConfig;
import io.weft.protocol.report.AppReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Simulates users, who submit, scale and kill apps and apply the queue file. They call any
 * ResourceManager, and repeat each call until it is answered.
 */
final class Workload {
  static final Caller USER = new Caller("user", List.of(), Caller.Role.USER);

  private static final Resources TASK = Resources.of(Sizes.GIB, 1);
  private static final Resources INSTANCE = Resources.of(256 * Sizes.MIB, 0.25);
  private static final int MAX_SERVICES = 2;
  private static final long RETRY_MILLIS = 400;

  private final List<AppId> jobs = new ArrayList<>();
  private final List<AppId> services = new ArrayList<>();
  private final List<AppId> disturbedServices = new ArrayList<>();
  private final List<String> leaves;
  private final QueueConfig queueFile;
  private final World world;
  private final Timeline time;
  private final Drainer drainer;
  private @Nullable VolumeWorkload volumeWorkload;
  private @Nullable AddressWorkload addressWorkload;
  private @Nullable ScalingWorkload scalingWorkload;
  private @Nullable CanaryWorkload canaryWorkload;
  private final @Nullable AlertWorkload alertWorkload;
  private int submits;
  private int servicesSubmitted;
  private int openCalls;
  private boolean stopped;

  Workload(World world, List<String> queues, QueueConfig queueFile) {
    this.leaves =
        queues.stream()
            .filter(
                path ->
                    path.contains(".")
                        && queues.stream().noneMatch(other -> other.startsWith(path + ".")))
            .toList();
    this.queueFile = queueFile;
    this.world = world;
    this.time = world.time();
    this.drainer = new Drainer(this, world);
    this.alertWorkload =
        world.script().onlyApp() == null && runs(0.3, Flaw.NO_ANSWER_CHECK)
            ? new AlertWorkload(this, world)
            : null;
  }

  void start() {
    SubmitRequest only = world.script().onlyApp();
    if (only != null) {
      world.promises().allowStops(new AppId(1)); // Its master may stop any container.
      time.after(time.random().nextInt(5000), () -> submit(only, jobs));
      return;
    }
    if (runs(0.3, Flaw.NO_WRITER_CHECK, Flaw.NO_FOLDER_CHECK)) {
      volumeWorkload = new VolumeWorkload(this, world);
      volumeWorkload.start();
    }
    if (runs(0.4)) {
      new ServiceWorkload(this, world).start();
    }
    if (runs(0.4, Flaw.NO_REQUEST_DRAIN)) {
      addressWorkload = new AddressWorkload(this, world);
      addressWorkload.start();
    }
    if (runs(0.25, Flaw.NO_REQUEST_COUNT)) {
      scalingWorkload = new ScalingWorkload(this, world);
      scalingWorkload.start();
    }
    if (runs(0.2, Flaw.NO_CANARY)) {
      canaryWorkload = new CanaryWorkload(this, world);
      canaryWorkload.start();
    }
    Optional.ofNullable(alertWorkload).ifPresent(AlertWorkload::start);
    act();
    repeat(2500, this::act);
  }

  /** Whether this run has a workload. A run with a flaw has just those that can expose the flaw. */
  private boolean runs(double chance, Flaw... exposed) {
    return world.flaws().isEmpty()
        ? time.chance(chance)
        : Stream.of(exposed).anyMatch(world.flaws()::contains);
  }

  /** Runs an action after each random pause of up to so long, until the faults have stopped. */
  void repeat(int longestPauseMillis, Runnable action) {
    time.after(
        time.random().nextInt(longestPauseMillis),
        () -> {
          if (!stopped) {
            action.run();
            repeat(longestPauseMillis, action);
          }
        });
  }

  void stop() {
    stopped = true;
    drainer.resume();
  }

  Drainer drainer() {
    return drainer;
  }

  boolean isStopped() {
    return stopped;
  }

  void submitJob(AppSpec spec) {
    submit(spec, jobs);
  }

  void submitServices(AppSpec spec) {
    submit(spec, disturbedServices);
  }

  /** Submits a new version of a live app, which the spec's name identifies. */
  void update(AppSpec spec) {
    SubmitRequest request = new SubmitRequest(USER, spec, MasterSpec.SERVICE, "key" + submits++);
    call((engine, now) -> engine.submit(request, now), (report, epoch) -> {});
  }

  boolean isAnswered() {
    return openCalls == 0;
  }

  boolean areProxiesInStep(List<AppReport> apps) {
    return addressWorkload == null || addressWorkload.isInStep(apps);
  }

  boolean hasFollowedLoad(List<AppReport> apps) {
    return scalingWorkload == null || scalingWorkload.hasFollowedLoad(apps);
  }

  boolean hasSettledCanaries(List<AppReport> apps) {
    return canaryWorkload == null || canaryWorkload.hasSettled(apps);
  }

  void killServices() {
    Optional.ofNullable(volumeWorkload).ifPresent(VolumeWorkload::finish);
    services.forEach(this::kill);
    disturbedServices.forEach(this::kill);
  }

  private void act() {
    int dice = time.random().nextInt(20);
    if (dice < 2 && servicesSubmitted < MAX_SERVICES) {
      submit(service("service" + servicesSubmitted++), services);
    } else if (dice < 3 && !jobs.isEmpty()) {
      kill(time.oneOf(jobs));
    } else if (dice < 5 && !services.isEmpty()) {
      AppId app = time.oneOf(services);
      int instances = time.random().nextInt(2);
      world.promises().allowStops(app);
      call((engine, now) -> engine.scale(USER, app, null, instances, now), (reply, epoch) -> {});
    } else if (dice < 9) {
      call(
          EngineCall.reading(Reports::apps),
          (apps, epoch) -> apps.forEach(app -> world.promises().seen(app.id(), app.state())));
    } else if (dice < 10) {
      call((engine, now) -> engine.applyQueues(USER, queueFile, now), (report, epoch) -> {});
    } else {
      submit(alertWorkload == null ? job() : alertWorkload.withWebhook(job()), jobs);
    }
  }

  private AppSpec job() {
    int millis = 1 + time.random().nextInt(time.chance(0.2) ? 15_000 : 1500);
    int retries = millis < 1500 && time.chance(0.3) ? time.random().nextInt(1, 4) : 0;
    boolean gang = time.chance(0.2);
    TaskSpec first =
        TaskSpec.of(
                "first",
                1 + time.random().nextInt(gang ? 3 : leaves.isEmpty() ? 4 : 10),
                TASK,
                Script.command(millis, retries))
            .withRetries(retries)
            .withPlacement(Placement.ANYWHERE.withGang(gang));
    TaskSpec last =
        TaskSpec.of("last", 1, TASK, Script.command(100, time.chance(0.3) ? Integer.MAX_VALUE : 0))
            .withRetries(time.random().nextInt(2))
            .withAfter("first");
    List<TaskSpec> groups =
        time.chance(0.5)
            ? List.of(first)
            : time.chance(0.5) ? List.of(first, last) : withCleanUp(first, last);
    return AppSpec.ofTasks("job", groups)
        .withQueue(anyQueue())
        .withPriority(time.random().nextInt(2));
  }

  /** A diamond that ends in a clean-up. If {@code last} fails fast, it cuts {@code side} short. */
  private List<TaskSpec> withCleanUp(TaskSpec first, TaskSpec last) {
    TaskSpec side =
        TaskSpec.of("side", 3, TASK, Script.command(1 + time.random().nextInt(1000), 0))
            .withAfter("first")
            .withRules(new TaskRules(2, 3, List.of(), false));
    TaskSpec clean =
        TaskSpec.of("clean", 1, TASK, Script.command(101, time.chance(0.2) ? Integer.MAX_VALUE : 0))
            .withAfter("last", "side")
            .withRules(TaskRules.DEFAULT.withWhen(time.chance(0.5) ? When.ALWAYS : When.FAILED));
    int maxFailures = time.chance(0.7) ? 0 : 1;
    return List.of(
        first, last.withRules(new TaskRules(1, maxFailures, List.of(), false)), side, clean);
  }

  @Nullable String anyQueue() {
    return leaves.isEmpty() ? null : time.oneOf(leaves);
  }

  private AppSpec service(String name) {
    boolean atMostOne = time.chance(0.5);
    Serving serving =
        new Serving(List.of(), null, Duration.ofMinutes(1), Duration.ofSeconds(1), atMostOne);
    Launch launch = Launch.of("serve").withServing(serving);
    return AppSpec.ofServices(
            name,
            List.of(
                ServiceSpec.of("api", atMostOne ? 1 : 2, INSTANCE, launch)
                    .withSettle(Duration.ZERO)))
        .withQueue(anyQueue());
  }

  private void submit(AppSpec spec, List<AppId> submitted) {
    submit(new SubmitRequest(USER, spec, MasterSpec.of(spec), "key" + submits++), submitted);
  }

  private void submit(SubmitRequest request, List<AppId> submitted) {
    String key = requireNonNull(request.idempotencyKey());
    call(
        (engine, now) -> engine.submit(request, now),
        (report, epoch) -> {
          world.promises().acknowledged(key, report.id(), epoch);
          if (!submitted.contains(report.id())) {
            submitted.add(report.id());
          }
        });
  }

  private void kill(AppId app) {
    world.promises().allowStops(app);
    call(
        (engine, now) -> engine.kill(USER, app, now),
        (report, epoch) -> world.promises().seen(app, report.state()));
  }

  /**
   * Makes a call, and repeats it until it is answered. Some replies are lost. A late reply still
   * arrives, so {@code onReply} may run more than once.
   */
  <R> void call(EngineCall<R> call, BiConsumer<R, Long> onReply) {
    Promise<Void> answered = Promise.promise();
    openCalls++;
    answered.future().onComplete(once -> openCalls--);
    attempt(call, onReply, answered);
  }

  private <R> void attempt(
      EngineCall<R> call, BiConsumer<R, Long> onReply, Promise<Void> answered) {
    if (answered.future().isComplete()) {
      return;
    }
    ResourceManagerHost host =
        world
            .active()
            .filter(active -> time.chance(0.5))
            .orElseGet(() -> time.oneOf(world.resourceManagers()));
    host.<R>call(
            (engine, now) -> {
              // A new cluster has its level only once its leader has heard from every member.
              if (engine.reports().state().featureLevel() < FeatureLevel.LATEST) {
                throw Refusal.unavailable("the feature level has yet to rise");
              }
              return call.on(engine, now);
            })
        .onComplete(
            reply -> {
              if (!time.chance(0.1)) {
                onReply.accept(reply, host.lastActiveEpoch());
                answered.tryComplete();
              }
            },
            cause ->
                time.check(
                    cause instanceof Refusal refusal && refusal.kind() == Refusal.Kind.UNAVAILABLE,
                    () -> "1: a call was refused: " + cause.getMessage()));
    time.after(RETRY_MILLIS, () -> attempt(call, onReply, answered));
  }
}
