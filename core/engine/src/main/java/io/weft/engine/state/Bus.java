package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ServiceSpec;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.DataAnswer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One app bus: its apps and their shared data. A bus lasts until the last of its apps has settled.
 */
public final class Bus {
  private static final int TREE_ENTRY_BYTES = 64;

  private final String id;
  private final NavigableMap<AppId, App> apps = new TreeMap<>();
  private final NavigableMap<String, MapState> maps = new TreeMap<>();

  /** The same maps, by their next expiry. A map leaves this index while it is changed. */
  private final NavigableSet<MapState> mapsByExpiry =
      new TreeSet<>(
          Comparator.comparingLong(MapState::firstExpiryMillis).thenComparing(MapState::name));

  private final NavigableMap<SharedValue.Key, SharedValue> countersAndLocks = new TreeMap<>();
  private final Map<ContainerId, NavigableSet<SharedValue.Key>> locksByHolder = new HashMap<>();

  /**
   * By caller and call number, the answers to calls that changed something. A repeated call gets
   * its receipt, and so takes effect only once.
   */
  private final NavigableMap<ContainerId, NavigableMap<Long, DataAnswer>> receipts =
      new TreeMap<>();

  private final String user;
  private final MemoryAccounts accounts;

  private long chargedBytes;

  Bus(String id, String user, MemoryAccounts accounts) {
    this.id = id;
    this.user = user;
    this.accounts = accounts;
  }

  private static long costOf(SharedValue.Key key, @Nullable SharedValue value) {
    if (value == null) {
      return 0;
    }
    return key.kind() == SharedValue.Kind.MAP
        ? MapState.costOf(key.key(), value.value())
        : 2L * TREE_ENTRY_BYTES + Footprint.of(key) + Footprint.of(value);
  }

  /** What a receipt counts against the memory of the bus's user. */
  public static long costOf(@Nullable DataAnswer receipt) {
    return receipt == null ? 0 : TREE_ENTRY_BYTES + Footprint.of(receipt);
  }

  /** The owner of all the bus's apps. */
  public String user() {
    return user;
  }

  public String id() {
    return id;
  }

  /** The live containers of the bus's apps, without the built-in masters. */
  public List<Container> members() {
    return apps.values().stream()
        .flatMap(
            app ->
                (app.spec().master() == null
                        ? app.containers().liveTasks()
                        : app.containers().live())
                    .stream())
        .toList();
  }

  /**
   * Whether the bus has more verticles than this. A service counts with the instances that it
   * wants, so that a large service is large from its first instance on. An app with a master of its
   * own counts with all its live containers.
   */
  public boolean isLargerThan(int verticles) {
    int count = 0;
    for (Iterator<App> each = apps.values().iterator(); each.hasNext() && count <= verticles; ) {
      App app = each.next();
      count +=
          app.spec().master() != null
              ? app.containers().liveCount()
              : app.spec().services().stream()
                  .filter(service -> service.launch().verticle() != null)
                  .mapToInt(ServiceSpec::maxInstances)
                  .sum();
    }
    return count > verticles;
  }

  /** How many bytes a write would add to the memory of the bus's user. */
  public long growthBy(SharedValue.Key key, SharedValue value) {
    boolean makesMap = key.kind() == SharedValue.Kind.MAP && !maps.containsKey(key.name());
    return costOf(key, value)
        - costOf(key, value(key))
        + (makesMap ? MapState.costOfEmpty(key.name()) : 0);
  }

  /** Returns a map's entry also if it has expired. */
  public @Nullable SharedValue value(SharedValue.Key key) {
    return key.kind() == SharedValue.Kind.MAP
        ? map(key.name()).map(map -> map.find(key.key())).map(MapState.Item::toValue).orElse(null)
        : countersAndLocks.get(key);
  }

  /** A map exists only while it has entries. */
  public Optional<MapState> map(String name) {
    return Optional.ofNullable(maps.get(name));
  }

  public Set<SharedValue.Key> locksOf(ContainerId holder) {
    return Collections.unmodifiableSet(
        locksByHolder.getOrDefault(holder, Collections.emptyNavigableSet()));
  }

  public boolean hasExpired(long nowMillis) {
    return !mapsByExpiry.isEmpty() && mapsByExpiry.first().firstExpiryMillis() <= nowMillis;
  }

  /** The keys of up to {@code limit} expired entries. */
  public List<SharedValue.Key> expiredBy(long nowMillis, int limit) {
    List<SharedValue.Key> keys = new ArrayList<>();
    for (MapState map : mapsByExpiry) {
      if (keys.size() == limit || map.firstExpiryMillis() > nowMillis) {
        break;
      }
      map.expiredBy(nowMillis, limit - keys.size()).forEach(keys::add);
    }
    return keys;
  }

  public Optional<DataAnswer> receipt(ContainerId caller, long number) {
    return Optional.ofNullable(receipts.get(caller)).map(kept -> kept.get(number));
  }

  /** What a caller's receipts with lower numbers cost together. */
  public long costOfReceipts(ContainerId caller, long belowNumber) {
    return receipts
        .getOrDefault(caller, Collections.emptyNavigableMap())
        .headMap(belowNumber)
        .values()
        .stream()
        .mapToLong(Bus::costOf)
        .sum();
  }

  void join(App app) {
    apps.put(app.id(), app);
  }

  /** Returns whether that was the bus's last app. */
  boolean leave(App app) {
    apps.remove(app.id());
    if (apps.isEmpty()) {
      charge(-chargedBytes);
    }
    return apps.isEmpty();
  }

  void write(SharedValue.Key key, @Nullable SharedValue value) {
    if (key.kind() == SharedValue.Kind.MAP) {
      MapState map = remove(key.name()).orElseGet(() -> new MapState(key.name()));
      map.write(key.key(), value);
      add(map);
    } else {
      writeCounterOrLock(key, value);
    }
  }

  void clear(String name) {
    remove(name);
  }

  private Optional<MapState> remove(String name) {
    MapState map = maps.remove(name);
    if (map != null) {
      mapsByExpiry.remove(map);
      charge(-map.bytes());
    }
    return Optional.ofNullable(map);
  }

  private void add(MapState map) {
    if (map.size() > 0) {
      maps.put(map.name(), map);
      mapsByExpiry.add(map);
      charge(map.bytes());
    }
  }

  private void writeCounterOrLock(SharedValue.Key key, @Nullable SharedValue value) {
    SharedValue before =
        value == null ? countersAndLocks.remove(key) : countersAndLocks.put(key, value);
    charge(costOf(key, value) - costOf(key, before));
    if (before != null && before.holder() != null) {
      locksByHolder.computeIfPresent(
          before.holder(), (same, held) -> held.remove(key) && held.isEmpty() ? null : held);
    }
    if (value != null && value.holder() != null) {
      locksByHolder.computeIfAbsent(value.holder(), first -> new TreeSet<>()).add(key);
    }
  }

  void keepReceipt(ContainerId caller, DataAnswer answer, long answeredBelow) {
    NavigableMap<Long, DataAnswer> kept =
        receipts.computeIfAbsent(caller, first -> new TreeMap<>());
    charge(-costOfReceipts(caller, answeredBelow));
    kept.headMap(answeredBelow).clear();
    charge(costOf(answer) - costOf(kept.put(answer.number(), answer)));
  }

  void dropReceipts(ContainerId caller) {
    Optional.ofNullable(receipts.remove(caller))
        .ifPresent(kept -> charge(-kept.values().stream().mapToLong(Bus::costOf).sum()));
  }

  private void charge(long growth) {
    chargedBytes += growth;
    accounts.chargeSharedData(user, growth);
  }

  void snapshot(Consumer<Entry> entries) {
    BiConsumer<SharedValue.Key, SharedValue> written =
        (key, value) -> entries.accept(new Entry.SharedValueWritten(id, key, value));
    maps.values().forEach(map -> map.forEach(written));
    countersAndLocks.forEach(written);
    receipts.forEach(
        (caller, kept) -> {
          for (DataAnswer answer : kept.values()) {
            entries.accept(new Entry.CallAnswered(id, caller, answer, Long.MIN_VALUE));
          }
        });
  }
}
