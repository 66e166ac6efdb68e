package io.weft.simulator;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.api.Serving;
import io.weft.api.Upstream;
import io.weft.engine.state.Entry;
import io.weft.protocol.Grant;
import io.weft.protocol.proxy.Backend;
import io.weft.protocol.proxy.Route;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the promise about addresses: a stable address never changes and is open before its user
 * starts, and no instance is told to stop while a proxy may still send to it.
 */
final class AddressPromises {
  private static final String PROMISE = "10: ";

  private final Timeline time;
  private final List<VirtualProxy> proxies = new ArrayList<>();

  /** The containers that a ResourceManager has given up, whose nodes it need not wait for. */
  private final Set<ContainerId> givenUp = new HashSet<>();

  private final Map<AppId, Map<String, String>> addressesByUser = new HashMap<>();
  private final Map<String, Set<String>> openedOnNode = new HashMap<>();

  AddressPromises(Timeline time) {
    this.time = time;
  }

  /** The running proxies that no ResourceManager has given up. */
  Stream<VirtualProxy> liveProxies() {
    return proxies.stream()
        .filter(proxy -> proxy.process.isRunning() && !givenUp.contains(proxy.process.grant.id()));
  }

  void launched(VirtualProxy proxy) {
    proxies.removeIf(other -> other.process.hasEnded());
    proxies.add(proxy);
  }

  void appended(Entry entry) {
    if (entry instanceof Entry.ContainerEnded ended) {
      givenUp.add(ended.container());
    }
  }

  void received(VirtualProxy proxy) {
    proxy.table.routes().values().stream()
        .filter(Route::loopback)
        .forEach(
            route ->
                openedOnNode
                    .computeIfAbsent(proxy.process.grant.node(), first -> new HashSet<>())
                    .add(Route.LOOPBACK + ":" + route.expose().port()));
  }

  void started(VirtualProcess process) {
    Grant grant = process.grant;
    Serving serving = process.work.launch().serving();
    for (Upstream used : serving == null ? List.<Upstream>of() : serving.uses()) {
      String address = grant.variables().get(used.variableFor(AddressWorkload.STOCK_PORT));
      time.check(
          openedOnNode.getOrDefault(grant.node(), Set.of()).contains(address),
          () ->
              PROMISE + grant.id() + " started before " + grant.node() + " listened on " + address);
      Map<String, String> first =
          addressesByUser.computeIfAbsent(grant.app(), app -> grant.variables());
      time.check(
          first.equals(grant.variables()),
          () ->
              PROMISE
                  + grant.id()
                  + " got "
                  + grant.variables()
                  + ", and an earlier instance "
                  + first);
    }
  }

  /** {@link AddressWorkload}'s grace is so long that no stop is ordered for lack of time. */
  void stopOrdered(VirtualProcess process, @Nullable Duration grace) {
    ContainerId id = process.grant.id();
    for (VirtualProxy proxy : proxies) {
      time.check(
          grace != null || !proxy.reaches(id) || givenUp.contains(proxy.process.grant.id()),
          () ->
              PROMISE
                  + id
                  + " was told to stop while the proxy on "
                  + proxy.process.grant.node()
                  + " still sent to it");
    }
  }

  /** Whether each node has a proxy, which leads to just the instances with ports that are ready. */
  boolean areInStep(List<NodeManagerHost> nodes, Set<AppId> apps) {
    Set<ContainerId> ready =
        nodes.stream()
            .flatMap(node -> node.running().stream())
            .filter(process -> process.isReady() && apps.contains(process.grant.app()))
            .map(process -> process.grant.id())
            .collect(Collectors.toSet());
    List<VirtualProxy> running =
        proxies.stream().filter(proxy -> proxy.process.isRunning()).toList();
    return running.size() == nodes.size()
        && running.stream()
            .allMatch(
                proxy ->
                    proxy.table.backends().values().stream()
                        .filter(backend -> apps.contains(backend.app()))
                        .map(Backend::id)
                        .collect(Collectors.toSet())
                        .equals(ready));
  }
}
