package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** The buses of the apps that have not settled. */
final class LiveBuses {
  private final NavigableMap<String, Bus> byId = new TreeMap<>();
  private final MemoryAccounts accounts;

  LiveBuses(MemoryAccounts accounts) {
    this.accounts = accounts;
  }

  Collection<Bus> all() {
    return Collections.unmodifiableCollection(byId.values());
  }

  Optional<Bus> of(App app) {
    return hasVerticles(app) ? Optional.ofNullable(byId.get(app.busId())) : Optional.empty();
  }

  void join(App app) {
    if (hasVerticles(app)) {
      byId.computeIfAbsent(app.busId(), id -> new Bus(id, app.user(), accounts)).join(app);
    }
  }

  /**
   * An app leaves when it has settled and not when it ends, since its verticles may still use
   * shared data while they stop.
   */
  void leave(App app) {
    if (hasVerticles(app) && bus(app.busId()).leave(app)) {
      byId.remove(app.busId());
    }
  }

  /** Returns false if the entry is not about a bus. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.SharedValueWritten written) {
      bus(written.bus()).write(written.key(), written.cell());
    } else if (entry instanceof Entry.MapCleared cleared) {
      bus(cleared.bus()).clear(cleared.map());
    } else if (entry instanceof Entry.CallAnswered call) {
      bus(call.bus()).keepReceipt(call.caller(), call.answer(), call.answeredBelow());
    } else {
      return false;
    }
    return true;
  }

  private Bus bus(String id) {
    return requireNonNull(byId.get(id));
  }

  private static boolean hasVerticles(App app) {
    return app.spec().tasks().isEmpty();
  }
}
