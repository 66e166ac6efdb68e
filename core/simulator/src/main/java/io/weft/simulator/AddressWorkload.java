package io.weft.simulator;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Sizes;
import io.weft.api.Upstream;
import io.weft.controller.EngineCall;
import io.weft.engine.query.Reports;
import io.weft.protocol.report.AppReport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Runs an exposed service that uses another app's service. It then updates, scales and crashes them
 * and the proxies, while {@link AddressPromises} watches.
 */
final class AddressWorkload {
  static final String STOCK_PORT = "pg";

  private static final String SHOP = "shop";
  private static final String STOCK = "stock";
  private static final Resources SIZE = Resources.of(256 * Sizes.MIB, 0.25);
  private static final Duration LONGER_THAN_A_RUN = Duration.ofHours(1);

  private final Map<String, AppId> running = new TreeMap<>();
  private final Workload users;
  private final World world;
  private final Timeline time;
  private final @Nullable String queue;
  private int versions;

  AddressWorkload(Workload users, World world) {
    this.users = users;
    this.world = world;
    this.time = world.time();
    this.queue = users.anyQueue();
  }

  /** The shop may come first, and must then wait for the stock. */
  void start() {
    users.submitServices(spec(SHOP));
    time.after(time.random().nextInt(3000), () -> users.submitServices(spec(STOCK)));
    users.repeat(3000, this::act);
  }

  /** Call this once the faults have stopped, with all apps. */
  boolean isInStep(List<AppReport> apps) {
    return world
        .promises()
        .addresses()
        .areInStep(
            world.nodes(),
            apps.stream()
                .filter(AddressWorkload::isOwn)
                .map(AppReport::id)
                .collect(Collectors.toSet()));
  }

  /** A first version that fails would end its app, so nothing is disturbed until both have run. */
  private void act() {
    if (running.size() < 2) {
      users.call(
          EngineCall.reading(Reports::apps),
          (apps, epoch) ->
              apps.stream()
                  .filter(app -> isOwn(app) && requireNonNull(app.rollout()).reachedRevision() > 0)
                  .forEach(app -> running.put(app.name(), app.id())));
      return;
    }
    running.values().forEach(world.promises()::allowStops);
    String name = time.oneOf(List.of(SHOP, SHOP, STOCK));
    AppId app = requireNonNull(running.get(name));
    int dice = time.random().nextInt(10);
    if (dice < 4) {
      users.update(spec(name));
    } else if (dice < 6) {
      int instances = time.random().nextInt(1, 4);
      users.call(
          (engine, now) -> engine.scale(Workload.USER, app, null, instances, now),
          (reply, epoch) -> {});
    } else {
      world.crashOneOf(
          process ->
              dice < 8 ? process.grant.app().equals(app) : process.work.equals(VirtualProxy.WORK));
    }
  }

  private AppSpec spec(String name) {
    Serving serving =
        new Serving(
                List.of(name.equals(SHOP) ? "http" : STOCK_PORT),
                null,
                LONGER_THAN_A_RUN,
                LONGER_THAN_A_RUN,
                false)
            .withUses(name.equals(SHOP) ? List.of(new Upstream(STOCK, "api")) : List.of());
    ServiceSpec service =
        ServiceSpec.of("api", SIZE, Launch.of("serve", "version" + ++versions).withServing(serving))
            .withProbation(Duration.ofSeconds(1))
            .withExpose(name.equals(SHOP) ? List.of(Expose.http(80, "http")) : List.of());
    return AppSpec.ofServices(name, List.of(service)).withQueue(queue);
  }

  private static boolean isOwn(AppReport app) {
    return app.name().equals(SHOP) || app.name().equals(STOCK);
  }
}
