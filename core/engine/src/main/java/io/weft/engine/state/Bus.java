package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.ServiceSpec;
import io.weft.protocol.Footprint;
import io.weft.protocol.bus.DataAnswer;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One app bus: its apps and their shared data. A bus lasts until the last of its apps has settled.
 */
public final class Bus {
  private static final int TREE_ENTRY_BYTES = 64;

  private record Expiry(long atMillis, SharedValue.Key key) {}

  private final String id;
  private final NavigableMap<AppId, App> apps = new TreeMap<>();
  private final NavigableMap<SharedValue.Key, SharedValue> values = new TreeMap<>();
  private final NavigableSet<Expiry> expiries =
      new TreeSet<>(Comparator.comparingLong(Expiry::atMillis).thenComparing(Expiry::key));

  /**
   * By caller and call number, the answers to calls that changed something. A repeated call gets
   * its receipt, and so takes effect only once.
   */
  private final NavigableMap<ContainerId, NavigableMap<Long, DataAnswer>> receipts =
      new TreeMap<>();

  private final String user;
  private final MemoryAccounts accounts;
  private long bytes;
  private long chargedBytes;

  Bus(String id, String user, MemoryAccounts accounts) {
    this.id = id;
    this.user = user;
    this.accounts = accounts;
  }

  /** What a value counts against the memory of the bus's user. */
  public static long costOf(SharedValue.Key key, @Nullable SharedValue value) {
    return value == null ? 0 : TREE_ENTRY_BYTES + Footprint.of(key) + Footprint.of(value);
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
                  .mapToInt(ServiceSpec::instances)
                  .sum();
    }
    return count > verticles;
  }

  public long bytes() {
    return bytes;
  }

  public @Nullable SharedValue value(SharedValue.Key key) {
    return values.get(key);
  }

  public SortedMap<SharedValue.Key, SharedValue> entriesOf(String map) {
    return Collections.unmodifiableSortedMap(
        values.subMap(
            SharedValue.Key.of(SharedValue.Kind.MAP, map),
            SharedValue.Key.of(SharedValue.Kind.MAP, map + "\0")));
  }

  public List<SharedValue.Key> locksOf(ContainerId holder) {
    return values.tailMap(SharedValue.Key.of(SharedValue.Kind.LOCK, "")).entrySet().stream()
        .filter(lock -> holder.equals(lock.getValue().holder()))
        .map(Map.Entry::getKey)
        .toList();
  }

  public List<SharedValue.Key> expiredBy(long nowMillis) {
    return expiries.stream()
        .takeWhile(expiry -> expiry.atMillis() <= nowMillis)
        .map(Expiry::key)
        .toList();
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
    SharedValue before = value == null ? values.remove(key) : values.put(key, value);
    bytes += SharedValue.bytes(key, value) - SharedValue.bytes(key, before);
    charge(costOf(key, value) - costOf(key, before));
    if (before != null && before.expiresAtMillis() != null) {
      expiries.remove(new Expiry(before.expiresAtMillis(), key));
    }
    if (value != null && value.expiresAtMillis() != null) {
      expiries.add(new Expiry(value.expiresAtMillis(), key));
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
    accounts.charge(user, growth);
  }

  void snapshot(Consumer<Entry> entries) {
    values.forEach((key, value) -> entries.accept(new Entry.SharedValueWritten(id, key, value)));
    receipts.forEach(
        (caller, kept) -> {
          for (DataAnswer answer : kept.values()) {
            entries.accept(new Entry.CallAnswered(id, caller, answer, Long.MIN_VALUE));
          }
        });
  }
}
