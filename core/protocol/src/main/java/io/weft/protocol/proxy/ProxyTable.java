package io.weft.protocol.proxy;

import io.weft.api.ContainerId;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/** The routes and instances that the {@link ProxyUpdate}s so far add up to. */
public final class ProxyTable {
  private final Map<String, Route> routes = new TreeMap<>();
  private final Map<ContainerId, Backend> backends = new TreeMap<>();

  public void apply(ProxyUpdate update) {
    if (update.whole()) {
      routes.clear();
      backends.clear();
    }
    update.droppedRoutes().forEach(routes::remove);
    update.routes().forEach(route -> routes.put(route.key(), route));
    update.droppedBackends().forEach(backends::remove);
    update.backends().forEach(backend -> backends.put(backend.id(), backend));
  }

  /** By their keys. */
  public Map<String, Route> routes() {
    return Collections.unmodifiableMap(routes);
  }

  public Map<ContainerId, Backend> backends() {
    return Collections.unmodifiableMap(backends);
  }
}
