package io.weft.engine.state;

import io.weft.protocol.Blob;
import io.weft.protocol.Footprint;
import java.util.Comparator;
import java.util.Iterator;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one shared map, by key and by expiry. A map may hold all the sessions of a web
 * site, so an entry is kept in as few objects as can be.
 */
public final class MapState {
  /** The expiry of an entry that has no time to live. */
  static final long NEVER = Long.MAX_VALUE;

  /** An {@link Item}, its nodes in both trees, and the headers of its blobs and their arrays. */
  private static final int ITEM_BYTES = 184;

  /** An empty map, and its nodes in its bus's indexes. */
  private static final int MAP_BYTES = 320;

  private static final Comparator<Item> BY_EXPIRY =
      Comparator.comparingLong(Item::expiresAtMillis).thenComparing(Item::key);

  /** One entry. It stays in its map for a while after it has expired. */
  public record Item(Blob key, Blob value, long expiresAtMillis) {
    public boolean hasExpired(long nowMillis) {
      return expiresAtMillis <= nowMillis;
    }

    SharedValue toValue() {
      return new SharedValue(value, 0, null, expiresAtMillis == NEVER ? null : expiresAtMillis);
    }
  }

  private final String name;
  private final NavigableMap<Blob, Item> byKey = new TreeMap<>();
  private final NavigableSet<Item> byExpiry = new TreeSet<>(BY_EXPIRY);
  private long itemBytes;

  MapState(String name) {
    this.name = name;
  }

  static long costOfEmpty(String name) {
    return MAP_BYTES + Footprint.of(name);
  }

  static long costOf(Blob key, Blob value) {
    return ITEM_BYTES + (long) key.length() + value.length();
  }

  /** Counts the expired entries that have yet to be removed too. */
  public int size() {
    return byKey.size();
  }

  public @Nullable Item find(Blob key) {
    return byKey.get(key);
  }

  /** The entries in the order of their keys: all, or those after a key. */
  public Iterator<Item> after(@Nullable Blob key) {
    return (key == null ? byKey : byKey.tailMap(key, false)).values().iterator();
  }

  /** The keys of up to {@code limit} expired entries, the longest expired first. */
  public Stream<SharedValue.Key> expiredBy(long nowMillis, int limit) {
    return byExpiry.stream()
        .limit(limit)
        .takeWhile(item -> item.hasExpired(nowMillis))
        .map(this::keyOf);
  }

  String name() {
    return name;
  }

  long firstExpiryMillis() {
    return byExpiry.isEmpty() ? NEVER : byExpiry.first().expiresAtMillis();
  }

  /** What the map counts against its user's memory. */
  long bytes() {
    return costOfEmpty(name) + itemBytes;
  }

  void write(Blob key, @Nullable SharedValue value) {
    Item before = byKey.remove(key);
    if (before != null) {
      byExpiry.remove(before);
      itemBytes -= costOf(key, before.value());
    }
    if (value != null) {
      Long expiry = value.expiresAtMillis();
      Item item = new Item(key, value.value(), expiry == null ? NEVER : expiry);
      byKey.put(key, item);
      itemBytes += costOf(key, item.value());
      if (expiry != null) {
        byExpiry.add(item);
      }
    }
  }

  void forEach(BiConsumer<SharedValue.Key, SharedValue> action) {
    byKey.values().forEach(item -> action.accept(keyOf(item), item.toValue()));
  }

  private SharedValue.Key keyOf(Item item) {
    return new SharedValue.Key(SharedValue.Kind.MAP, name, item.key());
  }
}
