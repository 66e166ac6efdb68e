package io.weft.engine.bus;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.RouteTable;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import io.weft.protocol.session.NodeOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Relays each bus's routes among its nodes, and dispatches the calls on its shared data. Routes are
 * never journaled: every container announces its routes again in each new session.
 */
public final class AppBuses {
  private final Map<String, RouteTable> tables = new HashMap<>();
  private final Ledger ledger;
  private final ClusterState state;
  private final SharedValues values;
  private final SharedLocks locks;

  public AppBuses(Ledger ledger) {
    this.ledger = ledger;
    this.state = ledger.state();
    this.values = new SharedValues(ledger);
    this.locks = new SharedLocks(ledger);
  }

  public void announce(Container from, Routes routes) {
    Bus bus = state.busOf(from.app()).orElse(null);
    if (bus == null || !routes.container().equals(from.id())) {
      return;
    }
    RouteTable table = tables.computeIfAbsent(bus.id(), first -> new RouteTable());
    long before = table.bytesOf(from.id());
    table.apply(routes);
    state.app(from.app()).memory().addUnjournaled(table.bytesOf(from.id()) - before);
    broadcast(bus, new RouteUpdate.Changed(routes));
    if (routes.whole()) {
      List<ContainerId> live = bus.members().stream().map(Container::id).toList();
      ledger.order(
          from.node(), new NodeOrder.ToBus(bus.id(), new RouteUpdate.Snapshot(live, table.all())));
    }
  }

  public void call(Container from, DataRequest request, long nowMillis) {
    Bus bus = state.busOf(from.app()).orElse(null);
    if (bus == null) {
      return;
    }
    try {
      if (request.call() instanceof DataCall.Lock lock) {
        locks.lock(bus, from, request.number(), lock.name());
      } else if (request.call() instanceof DataCall.Unlock unlock) {
        locks.unlock(bus, from, unlock);
        ledger.answer(from, DataAnswer.done(request.number()));
      } else {
        ledger.answer(from, values.answer(bus, from.id(), request, nowMillis));
      }
    } catch (Refusal refusal) {
      ledger.answer(from, DataAnswer.refused(request.number(), refusal.getMessage()));
    }
  }

  /**
   * Releases a container's locks and routes. Call this while the container is still live, because
   * the bus may end with the container.
   */
  public void onContainerEnding(Container container) {
    Bus bus = state.busOf(container.app()).orElse(null);
    if (bus == null || (container.task() == null && state.launchOf(container).isEmpty())) {
      return;
    }
    locks.releaseAll(bus, container.id());
    tables.computeIfPresent(
        bus.id(),
        (id, table) -> {
          state.app(container.app()).memory().addUnjournaled(-table.bytesOf(container.id()));
          table.remove(container.id());
          return table.isEmpty() ? null : table;
        });
    broadcast(bus, new RouteUpdate.Ended(container.id()));
  }

  public void tick(long nowMillis) {
    state.buses().forEach(bus -> values.expire(bus, nowMillis));
  }

  private void broadcast(Bus bus, RouteUpdate news) {
    NodeOrder order = new NodeOrder.ToBus(bus.id(), news);
    bus.members().stream()
        .map(Container::node)
        .distinct()
        .forEach(node -> ledger.order(node, order));
  }
}
