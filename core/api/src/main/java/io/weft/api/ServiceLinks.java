package io.weft.api;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Checks what the services of one app say about each other, in {@code uses} and {@code expose}. */
final class ServiceLinks {
  private final String app;
  private final Map<String, ServiceSpec> byName;
  private final Set<String> acyclic = new HashSet<>();

  private ServiceLinks(String app, List<ServiceSpec> services) {
    this.app = app;
    this.byName =
        services.stream().collect(Collectors.toMap(ServiceSpec::name, Function.identity()));
  }

  static void check(String app, List<ServiceSpec> services) {
    ServiceLinks links = new ServiceLinks(app, services);
    services.forEach(service -> links.visit(service, new ArrayList<>()));
    List<Expose> exposed = services.stream().flatMap(service -> service.expose().stream()).toList();
    Set<String> addresses = new HashSet<>();
    for (List<Expose> onOnePort :
        exposed.stream().collect(Collectors.groupingBy(Expose::port)).values()) {
      for (Expose each : onOnePort) {
        Checks.require(
            addresses.add(each.address()),
            each.address() + " is exposed twice; give each its own port, host or path");
        Checks.require(
            onOnePort.size() == 1 || each.canSharePortWith(onOnePort.get(0)),
            "only HTTP can share port " + each.port() + ", and then all with TLS or all without");
      }
    }
  }

  /** The first instances wait for what they use, so services in a cycle would never start. */
  private void visit(ServiceSpec service, List<String> path) {
    if (acyclic.contains(service.name())) {
      return;
    }
    int firstVisit = path.indexOf(service.name());
    path.add(service.name());
    if (firstVisit >= 0) {
      throw new IllegalArgumentException(
          "services wait for each other: "
              + String.join(" uses ", path.subList(firstVisit, path.size())));
    }
    for (Upstream used : service.serving().uses()) {
      if (used.app() == null || used.app().equals(app)) {
        ServiceSpec upstream = byName.get(used.service());
        if (upstream == null) {
          throw new IllegalArgumentException(
              "'"
                  + service.name()
                  + "' uses '"
                  + used
                  + "', but no service has that name; write APP/SERVICE for another app's");
        }
        visit(upstream, path);
      }
    }
    path.remove(path.size() - 1);
    acyclic.add(service.name());
  }
}
