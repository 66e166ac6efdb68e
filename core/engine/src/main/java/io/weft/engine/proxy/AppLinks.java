package io.weft.engine.proxy;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Upstream;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Revisions;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that routes and addresses depend on in one app with services. Most changes to an app leave
 * this the same, and then only that app's backends have to be looked at.
 *
 * @param used what its services use, in any version that runs or may come back
 * @param started those of {@code used} for which it has had an instance
 * @param ready the services that have a ready instance, or that a request would wake
 */
record AppLinks(
    int revision,
    int reachedRevision,
    boolean ended,
    boolean exposes,
    Set<Upstream> used,
    Set<Upstream> started,
    Set<String> ready) {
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
    app.spec().services().stream()
        .filter(ServiceSpec::isAsleep)
        .forEach(service -> ready.add(service.name()));
    Revisions revisions = app.revisions();
    return new AppLinks(
        revisions.current().number(),
        revisions.reachedRevision(),
        app.hasEnded(),
        servicesInForce(app).anyMatch(service -> !service.expose().isEmpty()),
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
    return exposes || !used.isEmpty();
  }
}
