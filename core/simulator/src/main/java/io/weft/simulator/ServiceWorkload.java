package io.weft.simulator;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.TaskSpec;
import io.weft.controller.EngineCall;
import io.weft.engine.query.Reports;
import io.weft.protocol.report.AppReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs a replicated service and a singleton, and fills the cluster with a job that has more tasks
 * than fit. It then updates, restarts, scales, crashes and drains the services, while {@link
 * ServicePromises} checks that they stay up.
 */
final class ServiceWorkload {
  private static final Resources SMALL = Resources.of(512 * Sizes.MIB, 0.5);
  private static final Resources LARGE = Resources.of(768 * Sizes.MIB, 0.75);
  private static final int SMALL_PER_NODE = 8;
  private static final String REPLICATED = "replicated";
  private static final String SINGLETON = "singleton";

  private final List<AppReport> running = new ArrayList<>();
  private final Workload users;
  private final World world;
  private final Timeline time;
  private final @Nullable String queue;
  private final boolean atMostOne;
  private boolean filled;
  private int versions;
  private int restarts;

  ServiceWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.queue = users.anyQueue();
    this.atMostOne = time.chance(0.5);
  }

  void start() {
    users.submitServices(spec(REPLICATED, service(REPLICATED).withInstances(3)));
    users.submitServices(spec(SINGLETON, service(SINGLETON)));
    users.repeat(3000, this::act);
  }

  private void act() {
    if (running.size() < 2) {
      users.call(EngineCall.reading(Reports::apps), (apps, epoch) -> noteRunning(apps));
      return;
    }
    AppReport app = time.oneOf(running);
    int dice = time.random().nextInt(10);
    if (dice == 0) {
      String key = "restart " + ++restarts;
      users.call(
          (engine, now) ->
              engine.withVersions(
                  app.id(),
                  (changes, found) -> changes.restart(Workload.USER, found, null, false, key, now)),
          (reply, epoch) -> {});
    } else if (dice < 3) {
      users.update(spec(app.name(), service(app.name())));
    } else if (dice < 5) {
      int instances =
          app.name().equals(SINGLETON) ? (time.chance(0.2) ? 0 : 1) : time.random().nextInt(1, 4);
      users.call(
          (engine, now) -> engine.scale(Workload.USER, app.id(), null, instances, now),
          (reply, epoch) -> {});
    } else if (dice < 8) {
      world.crashOneOf(process -> process.grant.app().equals(app.id()));
    } else {
      users.drainer().drainAnInstance(app.id());
    }
  }

  /** A first version that fails would end its app, so nothing is disturbed until both have run. */
  private void noteRunning(List<AppReport> apps) {
    running.clear();
    apps.stream()
        .filter(app -> List.of(REPLICATED, SINGLETON).contains(app.name()))
        .filter(app -> app.rollout() != null && app.rollout().reachedRevision() > 0)
        .forEach(running::add);
    if (running.size() == 2 && !filled && !users.isStopped()) {
      filled = true;
      running.forEach(app -> world.promises().allowStops(app.id()));
      Launch work = Script.command(time.oneOf(List.of(4000, 12_000, 25_000)), 0);
      TaskSpec tasks = TaskSpec.of("crowd", 2 * SMALL_PER_NODE * world.nodes().size(), SMALL, work);
      users.submitJob(
          AppSpec.ofTasks("crowd", List.of(tasks)).withQueue(users.anyQueue()).withPriority(1));
    }
  }

  private ServiceSpec service(String app) {
    boolean singleton = app.equals(SINGLETON);
    Serving serving =
        new Serving(
            List.of(), null, Duration.ofSeconds(20), Duration.ofSeconds(1), singleton && atMostOne);
    Launch launch = Launch.of("serve", "version" + ++versions).withServing(serving);
    return ServiceSpec.of("api", time.chance(0.3) ? LARGE : SMALL, launch)
        .withSingleton(singleton)
        .withProbation(Duration.ofSeconds(2));
  }

  private AppSpec spec(String app, ServiceSpec service) {
    return AppSpec.ofServices(app, List.of(service)).withQueue(queue);
  }
}
