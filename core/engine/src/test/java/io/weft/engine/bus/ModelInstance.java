package io.weft.engine.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.RouteView;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.session.NodeEvent;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** A verticle's JVM, reduced to its routes and to the two queues of its link. */
final class ModelInstance {
  final Deque<NodeEvent> outbox = new ArrayDeque<>();
  final Deque<RouteUpdate> inbox = new ArrayDeque<>();
  final Map<String, Integer> consumers = new TreeMap<>();
  final Set<String> used = new TreeSet<>();
  final ContainerId id;
  final String node;
  final RouteView view;

  /** Whether it acts as a container of release 0.1.0. */
  boolean released;

  boolean online;
  private Routes.Phase phase = Routes.Phase.STARTING;

  ModelInstance(ContainerId id, String node) {
    this.id = id;
    this.node = node;
    this.view = new RouteView(id);
  }

  void connect() {
    online = true;
    announce(routes(), view.interest());
  }

  /** Loses all that is on its way. */
  void disconnect() {
    online = false;
    outbox.clear();
    inbox.clear();
  }

  void consume(String address, int count) {
    consumers.compute(address, (same, before) -> count == 0 ? null : count);
    announce(change(Map.of(address, count)), null);
  }

  void enter(Routes.Phase next) {
    phase = next;
    announce(change(Map.of()), null);
  }

  void use(String address) {
    used.add(address);
    if (!released && view.watch(address)) {
      announce(change(Map.of()), new Interest(List.of(address), List.of()));
    }
  }

  void receive() {
    RouteUpdate update = inbox.remove();
    if (released) {
      assertThat(update)
          .isNotInstanceOfAny(RouteUpdate.Resolved.class, RouteUpdate.ResolvedAll.class);
    }
    view.apply(update);
  }

  Routes routes() {
    return new Routes(id, node + ":1", phase, true, consumers);
  }

  boolean hasAllRoutes() {
    return released || view.interest() == null;
  }

  private Routes change(Map<String, Integer> counts) {
    return new Routes(id, node + ":1", phase, false, counts);
  }

  private void announce(Routes routes, Interest interest) {
    if (online) {
      outbox.add(new NodeEvent.Announced(id, routes, released ? null : interest));
    }
  }
}
