package io.weft.protocol.bus;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** A sorted set of values for each key. A key without values takes no memory. */
public final class SetIndex<K, V extends Comparable<V>> {
  private final Map<K, Set<V>> sets = new HashMap<>();

  public void add(K key, V value) {
    sets.computeIfAbsent(key, first -> new TreeSet<>()).add(value);
  }

  public void remove(K key, V value) {
    sets.computeIfPresent(key, (same, set) -> set.remove(value) && set.isEmpty() ? null : set);
  }

  /** Returns a view, which the caller must copy before it changes this key's values. */
  public Set<V> get(K key) {
    return Collections.unmodifiableSet(sets.getOrDefault(key, Set.of()));
  }
}
