package io.weft.engine.decision;

import io.weft.api.ContainerId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * The orders that must wait for the proxies: the start of an instance that uses stable addresses,
 * and the stop of one that may be getting requests. {@link Lifecycle} adds them, and the proxies'
 * manager takes them. None is journaled, since a new engine repeats every order as the nodes join.
 */
public final class HeldOrders {
  private final List<ContainerId> starts = new ArrayList<>();
  private final List<ContainerId> stops = new ArrayList<>();

  public boolean isEmpty() {
    return starts.isEmpty() && stops.isEmpty();
  }

  public void takeStarts(Consumer<ContainerId> taker) {
    starts.forEach(taker);
    starts.clear();
  }

  public void takeStops(Consumer<ContainerId> taker) {
    stops.forEach(taker);
    stops.clear();
  }

  void addStart(ContainerId container) {
    starts.add(container);
  }

  void addStop(ContainerId container) {
    stops.add(container);
  }
}
