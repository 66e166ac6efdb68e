package io.weft.engine.proxy;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Expose;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Revisions;
import io.weft.protocol.proxy.Route;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that routes and addresses depend on in one app with services. Most changes to an app leave
 * this the same, and then only that app's backends have to be looked at.
 *
 * @param wiring that of each service in force. It has no counts, so a step of autoscaling leaves it
 *     the same.
 * @param used what its services use, in any version that runs or may come back
 * @param started those of {@code used} for which it has had an instance
 * @param ready the services that have a ready instance, or that a request would wake
 */
record AppLinks(
    List<Wiring> wiring,
    @Nullable String group,
    List<String> sharedSecrets,
    boolean ended,
    Set<Upstream> used,
    Set<Upstream> started,
    Set<String> ready) {
  /** What a service's routes and its stable address are made from. */
  record Wiring(String service, List<String> ports, List<Expose> expose, long wakeMillis) {
    static Wiring of(ServiceSpec service) {
      return new Wiring(
          service.name(),
          service.serving().ports(),
          service.expose(),
          Route.Target.wakeMillisOf(service));
    }
  }

  static AppLinks of(App app, ClusterState state) {
    Set<Upstream> used = new LinkedHashSet<>();
    Set<Upstream> started = new HashSet<>();
    Set<String> ready = new HashSet<>();
    // The instances of an app that has ended need their addresses until they have stopped.
    Stream.concat(servicesInForce(app), app.spec().services().stream())
        .forEach(service -> used.addAll(service.serving().uses()));
    for (Container container : app.containers().all()) {
      state
          .askOf(container)
          .map(Ask::launch)
          .map(Launch::serving)
          .ifPresent(
              serving -> {
                started.addAll(serving.uses());
                if (container.exit() == null) {
                  used.addAll(serving.uses());
                }
              });
      if (container.task() != null && container.isReady()) {
        ready.add(container.task().name());
      }
    }
    servicesInForce(app)
        .filter(
            service ->
                service.isAsleep()
                    || (service.scalesToZero() && app.revisions().accepted() != null))
        .forEach(service -> ready.add(service.name()));
    return new AppLinks(
        servicesInForce(app).map(Wiring::of).distinct().toList(),
        app.group(),
        app.sharedSecrets(),
        app.hasEnded(),
        used,
        started,
        ready);
  }

  /**
   * The services of the current revision, and then those that a revert would bring back. An app
   * that has ended has none.
   */
  static Stream<ServiceSpec> servicesInForce(App app) {
    Revisions revisions = app.revisions();
    return Stream.of(revisions.current(), revisions.accepted())
        .filter(revision -> revision != null && !app.hasEnded())
        .flatMap(revision -> revision.spec().services().stream());
  }

  boolean needsProxy() {
    return !used.isEmpty() || wiring.stream().anyMatch(service -> !service.expose().isEmpty());
  }
}
