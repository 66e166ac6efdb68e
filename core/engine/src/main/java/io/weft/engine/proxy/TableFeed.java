package io.weft.engine.proxy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.ProxyTable;
import io.weft.protocol.proxy.ProxyUpdate;
import io.weft.protocol.proxy.Route;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the table that every proxy should have, and turns each change to it into a numbered update.
 */
final class TableFeed {
  private static final long FIRST_NUMBER = 1;

  private final ClusterState state;
  private final ProxyTable table = new ProxyTable();

  /** By app, the services to which some route leads. */
  private Map<AppId, Set<String>> targeted = Map.of();

  private final Map<AppId, Set<Backend>> backends = new HashMap<>();
  private final Map<AppId, Long> changedAt = new TreeMap<>();
  private long addressesChangedAt = FIRST_NUMBER;
  private long number = FIRST_NUMBER;

  TableFeed(ClusterState state) {
    this.state = state;
    // The last engine's final updates may not have reached every proxy.
    state.appIndex().unsettled().stream()
        .filter(app -> app.spec().hasServices())
        .filter(
            app ->
                app.hasEnded()
                    || app.containers().liveTasks().stream()
                        .anyMatch(each -> each.stopCause() != null))
        .forEach(app -> changedAt.put(app.id(), FIRST_NUMBER));
  }

  Collection<Route> routes() {
    return table.routes().values();
  }

  /** The number of the last update that concerned an app, or 0 if none has. */
  long changedAt(AppId app) {
    return changedAt.getOrDefault(app, 0L);
  }

  /** The number of the last update that added a stable address. */
  long addressesChangedAt() {
    return addressesChangedAt;
  }

  /** The apps to which some route leads. */
  Set<AppId> routedApps() {
    return targeted.keySet();
  }

  ProxyUpdate whole() {
    return new ProxyUpdate(
        number,
        true,
        List.copyOf(routes()),
        List.of(),
        List.copyOf(table.backends().values()),
        List.of());
  }

  /**
   * Returns the update, if anything has changed.
   *
   * @param routes all routes by their keys, or null if they are as before
   * @param changedApps the apps whose instances may have changed
   */
  Optional<ProxyUpdate> update(@Nullable Map<String, Route> routes, Set<AppId> changedApps) {
    Set<AppId> due = new TreeSet<>(changedApps);
    List<Route> put = new ArrayList<>();
    List<String> dropped = new ArrayList<>();
    if (routes != null) {
      routes.values().stream()
          .filter(route -> !route.equals(table.routes().get(route.key())))
          .forEach(put::add);
      table.routes().keySet().stream()
          .filter(key -> !routes.containsKey(key))
          .forEach(dropped::add);
      due.addAll(retarget(routes.values()));
    }
    for (Route route : put) {
      route.targets().forEach(target -> changedAt.put(target.app(), number + 1));
      addressesChangedAt =
          route.loopback() && !table.routes().containsKey(route.key())
              ? number + 1
              : addressesChangedAt;
    }
    List<Backend> added = new ArrayList<>();
    List<ContainerId> removed = new ArrayList<>();
    due.forEach(app -> compareBackends(app, added, removed));
    if (Stream.of(put, dropped, added, removed).allMatch(List::isEmpty)) {
      return Optional.empty();
    }
    ProxyUpdate update = new ProxyUpdate(++number, false, put, dropped, added, removed);
    table.apply(update);
    return Optional.of(update);
  }

  /** Returns the apps that have gained or lost a target. */
  private List<AppId> retarget(Collection<Route> routes) {
    Map<AppId, Set<String>> before = targeted;
    targeted =
        routes.stream()
            .flatMap(route -> route.targets().stream())
            .collect(
                Collectors.groupingBy(
                    Route.Target::app,
                    TreeMap::new,
                    Collectors.mapping(Route.Target::service, Collectors.toSet())));
    return Stream.concat(before.keySet().stream(), targeted.keySet().stream())
        .filter(app -> !Objects.equals(before.get(app), targeted.get(app)))
        .toList();
  }

  private void compareBackends(AppId id, List<Backend> added, List<ContainerId> removed) {
    Set<Backend> before = requireNonNullElse(backends.remove(id), Set.of());
    Set<Backend> now =
        targeted.containsKey(id) ? backendsOf(state.app(id), targeted.get(id)) : Set.of();
    now.stream().filter(each -> !before.contains(each)).forEach(added::add);
    before.stream().filter(each -> !now.contains(each)).map(Backend::id).forEach(removed::add);
    if (!now.isEmpty()) {
      backends.put(id, now);
    }
    if (state.findApp(id).filter(app -> !app.isSettled()).isEmpty()) {
      changedAt.remove(id);
    } else if (!now.equals(before)) {
      changedAt.put(id, number + 1);
    }
  }

  /**
   * An instance stays while its node is out of touch, since it serves on while its NodeManager
   * restarts.
   */
  private static Set<Backend> backendsOf(App app, Set<String> services) {
    Set<Backend> ready = new LinkedHashSet<>();
    for (Container each : app.containers().liveTasks()) {
      String service = requireNonNull(each.task()).name();
      if (each.isReady() && each.endpoint() != null && services.contains(service)) {
        ready.add(
            new Backend(
                each.id(),
                app.id(),
                service,
                requireNonNull(each.task()).version(),
                each.endpoint()));
      }
    }
    return ready;
  }
}
