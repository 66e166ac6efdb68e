package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.Footprint;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The outbox of alerts, and the incidents that are open. */
public final class AlertState {
  private final Map<String, Delivery> outbox = new LinkedHashMap<>();
  private final Map<String, Long> bytesByOwner = new HashMap<>();
  private final Map<Incident.Key, Incident> incidents = new LinkedHashMap<>();
  private final MemoryAccounts accounts;

  AlertState(MemoryAccounts accounts) {
    this.accounts = accounts;
  }

  /** Oldest first. */
  public Collection<Delivery> outbox() {
    return Collections.unmodifiableCollection(outbox.values());
  }

  public Optional<Delivery> findDelivery(String id) {
    return Optional.ofNullable(outbox.get(id));
  }

  /** How much of the outbox is one owner's. */
  public long bytesOf(String owner) {
    return bytesByOwner.getOrDefault(owner, 0L);
  }

  /** Returns a copy, oldest first. */
  public List<Incident> incidents() {
    return List.copyOf(incidents.values());
  }

  public boolean isOpen(Incident.Key incident) {
    return incidents.containsKey(incident);
  }

  public boolean isAnnounced(Incident.Key incident) {
    return isOpen(incident) && requireNonNull(incidents.get(incident)).announced();
  }

  /** Returns false if the entry is not about alerts. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.AlertQueued queued) {
      outbox.put(queued.delivery().id(), queued.delivery());
      charge(queued.delivery(), 1);
    } else if (entry instanceof Entry.AlertRemoved removed) {
      charge(requireNonNull(outbox.remove(removed.id())), -1);
    } else if (entry instanceof Entry.IncidentChanged changed) {
      incidents.put(changed.incident().key(), changed.incident());
    } else if (entry instanceof Entry.IncidentClosed closed) {
      incidents.remove(closed.key());
    } else {
      return false;
    }
    return true;
  }

  void snapshot(Consumer<Entry> entries) {
    outbox.values().forEach(delivery -> entries.accept(new Entry.AlertQueued(delivery)));
    incidents.values().forEach(incident -> entries.accept(new Entry.IncidentChanged(incident)));
  }

  private void charge(Delivery delivery, int sign) {
    String owner = delivery.owner();
    long bytes = sign * Footprint.of(delivery);
    bytesByOwner.merge(owner, bytes, Long::sum);
    bytesByOwner.remove(owner, 0L);
    if (!owner.equals(Delivery.OPERATORS)) {
      accounts.charge(owner, bytes);
    }
  }
}
