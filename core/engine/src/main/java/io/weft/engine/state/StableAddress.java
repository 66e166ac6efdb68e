package io.weft.engine.state;

import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The ports on every node's loopback that lead to one service, for as long as some app uses it.
 *
 * @param group the group of the service's app, whose other apps may use the service too
 * @param ports by the name of the service's port. A service without ports has none.
 */
public record StableAddress(Key service, @Nullable String group, Map<String, Integer> ports) {
  public StableAddress {
    ports = Collections.unmodifiableSortedMap(new TreeMap<>(ports));
  }

  /** Names a service and not an app's id, so that the address outlives a kill and a new deploy. */
  public record Key(String owner, String app, String name) implements Comparable<Key> {
    @Override
    public int compareTo(Key other) {
      return Comparator.comparing(Key::app)
          .thenComparing(Key::name)
          .thenComparing(Key::owner)
          .compare(this, other);
    }
  }
}
