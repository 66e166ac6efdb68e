package io.weft.engine.proxy;

import io.weft.api.AppId;
import io.weft.api.Expose;
import io.weft.api.ServiceSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.StableAddress;
import io.weft.protocol.proxy.Route;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out the routes that every proxy should have, from the apps' specs and the stable addresses.
 */
final class RoutePlan {

  private RoutePlan() {}

  /** Returns the routes by their keys. */
  static Map<String, Route> of(Collection<AppId> apps, AddressBook addresses, ClusterState state) {
    Map<String, Route> routes = new TreeMap<>();
    apps.forEach(
        app -> exposedBy(state.app(app), state).forEach(route -> routes.put(route.key(), route)));
    for (StableAddress address : state.addresses().all()) {
      StableAddress.Key service = address.service();
      Optional<App> provider = addresses.providerOf(service);
      address
          .ports()
          .forEach(
              (name, port) -> {
                Route route =
                    new Route(
                        Route.stable(port, name),
                        true,
                        service.app() + "/" + service.name(),
                        provider.stream()
                            .flatMap(
                                app ->
                                    AppLinks.servicesInForce(app)
                                        .filter(each -> each.name().equals(service.name()))
                                        .limit(1)
                                        .map(each -> Route.Target.of(app.id(), each, name)))
                            .toList(),
                        null);
                routes.put(route.key(), route);
              });
    }
    return routes;
  }

  /**
   * Until an update is accepted, the last version's routes stay wherever they can, since its
   * instances may be the only ones that are ready.
   */
  private static Collection<Route> exposedBy(App app, ClusterState state) {
    Map<String, Route> routes = new LinkedHashMap<>();
    for (ServiceSpec service : AppLinks.servicesInForce(app).toList()) {
      for (Expose expose : service.expose()) {
        Route.Target target = Route.Target.of(app.id(), service, expose.to());
        Route newer = routes.get(expose.address());
        if (newer == null
            && routes.values().stream()
                .map(Route::expose)
                .allMatch(
                    other -> other.port() != expose.port() || other.canSharePortWith(expose))) {
          routes.put(
              expose.address(),
              new Route(
                  expose,
                  false,
                  app.spec().name() + "/" + service.name(),
                  List.of(target),
                  pemOf(expose, app, state)));
        } else if (newer != null
            && newer.expose().protocol() == expose.protocol()
            && !newer.targets().contains(target)) {
          routes.put(
              expose.address(),
              new Route(
                  newer.expose(),
                  false,
                  newer.name(),
                  List.of(newer.targets().get(0), target),
                  newer.pem()));
        }
      }
    }
    return routes.values();
  }

  /** A secret may have been changed to something larger since its app was admitted. */
  private static @Nullable String pemOf(Expose expose, App app, ClusterState state) {
    return Optional.ofNullable(expose.tls())
        .flatMap(name -> state.tenants().secrets().valueFor(app, name))
        .filter(pem -> pem.length() <= PortClaims.MAX_PEM_BYTES)
        .orElse(null);
  }
}
