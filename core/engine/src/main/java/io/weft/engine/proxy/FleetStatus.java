package io.weft.engine.proxy;

import io.weft.engine.state.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the proxies' reports add up to.
 *
 * @param applied the last update that is in force on every node which is in touch and can run a
 *     proxy
 * @param failures a sentence for each node whose proxy keeps failing
 * @param problems by port, a sentence for each host on which no proxy can serve it
 */
record FleetStatus(long applied, List<String> failures, Map<Integer, List<String>> problems) {
  static final FleetStatus NONE = new FleetStatus(0, List.of(), Map.of());

  static FleetStatus of(ProxyFleet fleet, ClusterState state) {
    long applied = Long.MAX_VALUE;
    List<String> failures = new ArrayList<>();
    Map<String, List<NodeProxy>> byHost = new TreeMap<>();
    for (NodeProxy proxy : fleet.all()) {
      if (!fleet.canRunOn(state.node(proxy.node))) {
        continue;
      }
      if (proxy.failure().isPresent()) {
        failures.add(proxy.failure().get());
      } else {
        applied = Math.min(applied, proxy.status.applied());
        byHost.computeIfAbsent(fleet.hostOf(proxy), first -> new ArrayList<>()).add(proxy);
      }
    }
    Map<Integer, List<String>> problems = new TreeMap<>();
    for (List<NodeProxy> onHost : byHost.values()) {
      NodeProxy first = onHost.get(0);
      first
          .status
          .problems()
          .forEach(
              (port, problem) -> {
                if (onHost.stream().allMatch(each -> each.status.problems().containsKey(port))) {
                  problems
                      .computeIfAbsent(port, any -> new ArrayList<>())
                      .add(
                          "the proxy on %s cannot serve port %d: %s"
                              .formatted(first.node, port, problem));
                }
              });
    }
    return new FleetStatus(applied, failures, problems);
  }

  /** What keeps clients from these ports, on any node. */
  Stream<String> problemsWith(Stream<Integer> ports) {
    return Stream.concat(
        failures.stream(),
        ports.distinct().flatMap(port -> problems.getOrDefault(port, List.of()).stream()));
  }
}
