package io.weft.engine.bus;

import io.weft.api.Container;
import io.weft.api.Refusal;
import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Bus;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import io.weft.protocol.bus.DataRequest;
import io.weft.protocol.bus.Interest;
import io.weft.protocol.bus.Routes;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Relays each bus's routes among its containers, and dispatches the calls on its shared data.
 * Routes are never journaled: every container announces its routes again in each new session.
 */
public final class AppBuses {
  private final Map<String, RouteRelay> relays = new TreeMap<>();
  private final Ledger ledger;
  private final ClusterState state;
  private final SharedValues values;
  private final SharedLocks locks;

  /** Containers with lower numbers were granted by earlier engines. */
  private final long firstOwnContainer;

  public AppBuses(Ledger ledger) {
    this.firstOwnContainer = ledger.state().nextContainerId(0).number();
    this.ledger = ledger;
    this.state = ledger.state();
    this.values = new SharedValues(ledger);
    this.locks = new SharedLocks(ledger);
  }

  public void announce(Container from, Routes routes, @Nullable Interest interest) {
    Bus bus = state.busOf(from.app()).orElse(null);
    if (bus == null || !routes.container().equals(from.id())) {
      return;
    }
    if (routes.whole()) {
      relays
          .computeIfAbsent(bus.id(), first -> new RouteRelay(ledger, bus, firstOwnContainer))
          .join(from, routes, interest);
    } else {
      Optional.ofNullable(relays.get(bus.id())).ifPresent(relay -> relay.change(routes, interest));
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
    RouteRelay relay = relays.get(bus.id());
    if (relay != null) {
      relay.end(container.id());
      if (relay.isEmpty()) {
        relays.remove(bus.id());
      }
    }
  }

  public void tick(long nowMillis) {
    relays.values().forEach(relay -> relay.tick(nowMillis));
    values.tick(nowMillis);
  }
}
