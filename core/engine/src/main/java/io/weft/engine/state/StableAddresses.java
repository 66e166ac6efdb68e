package io.weft.engine.state;

import java.util.Collection;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** All stable addresses. The range of their ports and the apps that use them bound their number. */
public final class StableAddresses {
  private final NavigableMap<StableAddress.Key, StableAddress> byService = new TreeMap<>();

  public Collection<StableAddress> all() {
    return Collections.unmodifiableCollection(byService.values());
  }

  public Optional<StableAddress> find(StableAddress.Key service) {
    return Optional.ofNullable(byService.get(service));
  }

  /** The addresses of every owner's service that has these names. */
  public Stream<StableAddress> named(String app, String service) {
    return byService.tailMap(new StableAddress.Key("", app, service)).values().stream()
        .takeWhile(
            each -> each.service().app().equals(app) && each.service().name().equals(service));
  }

  /** Returns false if the entry is about something else. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.AddressAssigned assigned) {
      byService.put(assigned.address().service(), assigned.address());
    } else if (entry instanceof Entry.AddressReleased released) {
      byService.remove(released.service());
    } else {
      return false;
    }
    return true;
  }

  void snapshot(Consumer<Entry> entries) {
    all().forEach(address -> entries.accept(new Entry.AddressAssigned(address)));
  }
}
