package io.weft.engine.scheduling;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Endpoint;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.engine.state.App;
import io.weft.engine.state.InstanceSlot;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the hosts on which a fixed port is taken: by a live instance, or by a {@link Replacement}
 * that has secured a node for the next instance. So an instance that restarts keeps its port.
 */
final class FixedPorts {
  /** The unsettled apps that have had a fixed port. Few have, so only they are searched. */
  private final Set<AppId> apps = new TreeSet<>();

  private final SchedulerContext context;

  FixedPorts(SchedulerContext context) {
    this.context = context;
  }

  /** The app is null if it has been forgotten. */
  void onAppChanged(AppId id, @Nullable App app) {
    if (app == null || app.isSettled()) {
      apps.remove(id);
    } else if (app.spec().hasServices()
        && app.revisions().kept().anyMatch(FixedPorts::hasFixedPort)) {
      apps.add(id);
    }
  }

  /** Adds each host on which one of these ports is not free for a request, with the reason. */
  void findUsers(PendingRequest request, Collection<Integer> ports, Map<String, String> byHost) {
    for (AppId id : apps) {
      App app = context.state.findApp(id).orElse(null);
      for (Container other : app == null ? List.<Container>of() : app.containers().liveTasks()) {
        if (!request.follows(other.id())) {
          portsOf(other).stream()
              .filter(ports::contains)
              .findFirst()
              .ifPresent(port -> byHost.putIfAbsent(hostOf(other.node()), describe(other, port)));
        }
      }
      for (Replacement next : context.replacements.of(id)) {
        SchedulerNode node = next.securedNode();
        if (node != null && !isSameSlot(next, request)) {
          next.need().serving().fixedPorts().values().stream()
              .filter(ports::contains)
              .findFirst()
              .ifPresent(
                  port ->
                      byHost.putIfAbsent(hostOf(node.id()), describe(next.need().holder(), port)));
        }
      }
    }
  }

  /** An app that has ended keeps no launches, but its instances may take a while to stop. */
  private Collection<Integer> portsOf(Container instance) {
    Endpoint endpoint = instance.endpoint();
    if (endpoint != null) {
      return endpoint.ports().values();
    }
    return context
        .state
        .launchOf(instance)
        .map(Launch::serving)
        .or(
            () ->
                context
                    .state
                    .app(instance.app())
                    .spec()
                    .service(requireNonNull(instance.task()).name())
                    .map(ServiceSpec::serving))
        .map(serving -> serving.fixedPorts().values())
        .orElse(List.of());
  }

  private String hostOf(String node) {
    return context.state.node(node).profile().host();
  }

  private static String describe(Container user, int port) {
    return user.task() + " of " + user.app() + " has port " + port;
  }

  private static boolean isSameSlot(Replacement next, PendingRequest request) {
    return next.app.equals(request.app)
        && InstanceSlot.Key.of(next.app.state, next.need().task())
            .equals(InstanceSlot.Key.of(next.app.state, request.task()));
  }

  private static boolean hasFixedPort(Revision revision) {
    return revision.spec().services().stream()
        .anyMatch(service -> !service.serving().fixedPorts().isEmpty());
  }
}
