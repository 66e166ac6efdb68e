package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Canaries;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.controller.EngineCall;
import io.weft.engine.apps.ServiceChanges;
import io.weft.engine.query.Reports;
import io.weft.engine.state.App;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Updates an exposed service to good and bad versions, each with canaries. It promotes the good
 * ones or rolls back, and scales, crashes and drains the service, while {@link CanaryPromises}
 * watches.
 */
final class CanaryWorkload {
  static final String NAME = "tried";

  private static final Resources SIZE = Resources.of(256 * Sizes.MIB, 0.25);
  private static final Duration LONGER_THAN_A_RUN = Duration.ofHours(1);

  private final Workload users;
  private final World world;
  private final Timeline time;
  private final CanaryPromises promises;
  private final @Nullable String queue;
  private final int canaries;

  /** The percentage of requests that even a good version fails. */
  private final int usualErrors;

  private @Nullable AppId running;
  private int versions;
  private boolean hasLastUpdate;

  CanaryWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.promises = world.promises().canaries();
    this.queue = users.anyQueue();
    this.canaries = time.random().nextInt(1, 3);
    this.usualErrors = time.oneOf(List.of(0, 1, 10));
  }

  void start() {
    AppSpec first = spec(false);
    promises.allow(canaries);
    promises.promoted(first);
    users.submitServices(first);
    world.clients().offer(NAME + "/api", VirtualClients.Load.ofClients(2));
    users.repeat(3000, this::act);
  }

  /**
   * Call this repeatedly once the faults have stopped. It sees a last update through: a good
   * version is promoted, and a bad one is left to the cluster.
   */
  boolean hasSettled(List<AppReport> apps) {
    AppReport app = find(apps).orElseThrow();
    RolloutReport rollout = requireNonNull(app.rollout());
    if (!hasLastUpdate) {
      hasLastUpdate = true;
      world.promises().allowStops(app.id());
      if (rollout.canary() == null) {
        update();
      }
      return false;
    }
    if (rollout.canary() != null) {
      promoteIfGood(app.id());
      return false;
    }
    RolloutReport.Service service = rollout.services().get(0);
    return users.isAnswered()
        && rollout.reachedRevision() == rollout.revision()
        && service.updated() == service.instances()
        && app.tasks().live() == service.instances();
  }

  /** A first version that fails would end its app, so nothing is disturbed until it has run. */
  private void act() {
    AppId app = running;
    if (app == null) {
      users.call(
          EngineCall.reading(Reports::apps),
          (apps, epoch) ->
              find(apps)
                  .filter(found -> requireNonNull(found.rollout()).reachedRevision() > 0)
                  .ifPresent(found -> running = found.id()));
      return;
    }
    world.promises().allowStops(app);
    int dice = time.random().nextInt(20);
    if (dice < 3) {
      update();
    } else if (dice < 8) {
      promoteIfGood(app);
    } else if (dice < 9) {
      onCanaries(
          app, any -> true, (changes, found) -> changes.rollBack(Workload.USER, found, null, 0));
    } else if (dice < 12) {
      int instances = time.random().nextInt(1, 5);
      users.call(
          (engine, now) -> engine.scale(Workload.USER, app, null, instances, now),
          (reply, epoch) -> {});
    } else if (dice < 16) {
      world.crashOneOf(process -> process.grant.app().equals(app));
    } else if (dice < 18) {
      users.drainer().drainAnInstance(app);
    }
  }

  private void update() {
    boolean bad = time.chance(0.5);
    time.log(NAME + " gets a " + (bad ? "bad" : "good") + " version");
    users.update(spec(bad));
  }

  private void promoteIfGood(AppId app) {
    onCanaries(
        app,
        waiting -> waiting.ready() && !CanaryPromises.isBad(waiting.wanted().spec()),
        (changes, found) -> {
          promises.promoted(found.spec());
          changes.promote(Workload.USER, found, null, null, 0);
        });
  }

  /** A repeated call may arrive late, so it looks at the canaries only when it arrives. */
  private void onCanaries(
      AppId app, Predicate<Canaries> condition, BiConsumer<ServiceChanges, App> change) {
    users.call(
        (engine, now) ->
            engine.withVersions(
                app,
                (changes, found) -> {
                  if (found.revisions().canaries().filter(condition).isPresent()) {
                    change.accept(changes, found);
                  }
                  return true;
                }),
        (reply, epoch) -> {});
  }

  private AppSpec spec(boolean bad) {
    int errors = bad ? 20 + 2 * usualErrors : usualErrors;
    Launch launch =
        Launch.of("serve", bad ? CanaryPromises.BAD : "good", "version" + ++versions)
            .withEnv(Map.of(VirtualClients.ERROR_PERCENT, String.valueOf(errors)))
            .withServing(
                new Serving(List.of("http"), null, LONGER_THAN_A_RUN, LONGER_THAN_A_RUN, false));
    ServiceSpec service =
        ServiceSpec.of("api", 3, SIZE, launch)
            .keepingInstances()
            .withProbation(Duration.ofSeconds(1))
            .withExpose(List.of(Expose.http(8012, "http")))
            .withCanary(world.flaws().contains(Flaw.NO_CANARY) ? 0 : canaries);
    return AppSpec.ofServices(NAME, List.of(service)).withQueue(queue);
  }

  private static Optional<AppReport> find(List<AppReport> apps) {
    return apps.stream().filter(app -> app.name().equals(NAME)).findFirst();
  }
}
