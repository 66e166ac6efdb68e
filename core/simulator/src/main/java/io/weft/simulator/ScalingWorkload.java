package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Autoscale;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.controller.EngineCall;
import io.weft.engine.query.Reports;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.RolloutReport;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs a service that scales to zero, under a load that comes and goes, and updates and crashes it.
 * Once the faults have stopped, its count must come to rest where the load needs it.
 */
final class ScalingWorkload {
  static final String ROUTE = "elastic/api";
  static final Autoscale RULES = Autoscale.byRequests(0, 4, 5).withIdle(Duration.ofSeconds(6));

  private static final String NAME = "elastic";
  private static final Resources SIZE = Resources.of(256 * Sizes.MIB, 0.25);
  private static final Duration LONGER_THAN_A_RUN = Duration.ofHours(1);

  /**
   * The clients at each proxy after the faults. With two to five nodes, they need 2 to 3 instances.
   */
  private static final int FINAL_CLIENTS = 3;

  private final Workload users;
  private final World world;
  private final Timeline time;
  private final @Nullable String queue;
  private @Nullable AppId running;
  private int versions;
  private boolean hasMetFinalLoad;

  ScalingWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.queue = users.anyQueue();
  }

  void start() {
    users.submitServices(spec());
    users.repeat(4000, this::disturb);
    users.repeat(
        16_000,
        () ->
            offer(
                time.oneOf(
                    List.of(
                        VirtualClients.Load.NONE,
                        VirtualClients.Load.LIGHT,
                        VirtualClients.Load.ofClients(time.random().nextInt(1, 10))))));
  }

  /** Call this repeatedly once the faults have stopped. It offers a steady load, and then none. */
  boolean hasFollowedLoad(List<AppReport> apps) {
    AppReport app = find(apps).orElseThrow();
    world.promises().allowStops(app.id());
    RolloutReport.Service service = requireNonNull(app.rollout()).services().get(0);
    int needed = (FINAL_CLIENTS * world.nodes().size() + RULES.requests() - 1) / RULES.requests();
    hasMetFinalLoad |= service.instances() == needed && service.ready() == needed;
    world
        .clients()
        .offer(
            ROUTE,
            hasMetFinalLoad
                ? VirtualClients.Load.NONE
                : VirtualClients.Load.ofClients(FINAL_CLIENTS));
    return hasMetFinalLoad && service.instances() == 0 && app.tasks().live() == 0;
  }

  private void offer(VirtualClients.Load load) {
    time.log(ROUTE + " gets " + load.requests() + " requests a second at each proxy");
    world.clients().offer(ROUTE, load);
  }

  /** A first version that fails would end its app, so nothing is disturbed until it has run. */
  private void disturb() {
    if (running == null) {
      users.call(
          EngineCall.reading(Reports::apps),
          (apps, epoch) ->
              find(apps)
                  .filter(app -> requireNonNull(app.rollout()).reachedRevision() > 0)
                  .ifPresent(app -> running = app.id()));
    } else if (time.chance(0.1)) {
      users.update(spec());
    } else if (time.chance(0.2)) {
      world.crashOneOf(process -> process.grant.app().equals(running));
    }
  }

  private AppSpec spec() {
    Serving serving =
        new Serving(List.of("http"), null, LONGER_THAN_A_RUN, LONGER_THAN_A_RUN, false);
    ServiceSpec service =
        ServiceSpec.of("api", SIZE, Launch.of("serve", "version" + ++versions).withServing(serving))
            .withProbation(Duration.ofSeconds(1))
            .withExpose(List.of(Expose.http(8011, "http")))
            .withAutoscale(RULES);
    return AppSpec.ofServices(NAME, List.of(service)).withQueue(queue);
  }

  private static Optional<AppReport> find(List<AppReport> apps) {
    return apps.stream().filter(app -> app.name().equals(NAME)).findFirst();
  }
}
