package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Task;
import io.weft.protocol.Footprint;
import io.weft.protocol.VolumeInfo;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** All volumes, by id, by instance and by node. */
public final class Volumes {
  /** A volume's place in the indexes, and what its node reports of it. */
  private static final int VOLUME_BYTES = 640;

  /** The instance that volumes belong to. It has no app id, since volumes outlive their app. */
  private record Slot(String owner, String app, String service, int index) {
    static final Comparator<Slot> ORDER =
        Comparator.comparing(Slot::owner)
            .thenComparing(Slot::app)
            .thenComparing(Slot::service)
            .thenComparingInt(Slot::index);

    static Slot of(VolumeInfo info) {
      return new Slot(info.owner(), info.app(), info.service(), info.index());
    }
  }

  private final Map<String, Volume> byId = new LinkedHashMap<>();
  private final NavigableMap<Slot, Set<String>> bySlot = new TreeMap<>(Slot.ORDER);
  private final Map<String, Set<String>> byNode = new HashMap<>();
  private final Map<String, Integer> countByOwner = new HashMap<>();
  private final MemoryAccounts accounts;

  Volumes(MemoryAccounts accounts) {
    this.accounts = accounts;
  }

  /** Finds a deleted volume too. */
  public Optional<Volume> find(String id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** The volumes that are not deleted, by owner, app, service and index. */
  public Stream<Volume> all() {
    return withIds(bySlot.values());
  }

  /** The deleted volumes whose folders may still be there, the oldest first. */
  public Stream<Volume> deleted() {
    return byId.values().stream().filter(Volume::deleted);
  }

  public int countOf(String owner) {
    return countByOwner.getOrDefault(owner, 0);
  }

  /** The volumes of the apps that an owner has had under a name. */
  public Stream<Volume> ofApp(String owner, String app) {
    // No name comes between a name and that name with the lowest character after it.
    return withIds(
        bySlot.subMap(new Slot(owner, app, "", 0), new Slot(owner, app + '\0', "", 0)).values());
  }

  /** The volumes of one index of a service, also those that its spec has ceased to name. */
  public List<Volume> of(App app, Task task) {
    return inUseBy(new Slot(app.user(), app.spec().name(), task.name(), task.index()));
  }

  /** Whether an older volume of the same instance has this volume's name. */
  public boolean isDuplicate(Volume volume) {
    return !inUseBy(Slot.of(volume.info())).contains(volume);
  }

  /** Includes the deleted volumes. */
  public List<Volume> on(String node) {
    return withIds(List.of(byNode.getOrDefault(node, Set.of()))).toList();
  }

  /** Returns false if the entry is not about volumes. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.VolumeChanged changed) {
      put(changed.volume());
    } else if (entry instanceof Entry.VolumeForgotten forgotten) {
      Volume volume = requireNonNull(byId.remove(forgotten.id()));
      count(volume, -1);
      remove(bySlot, Slot.of(volume.info()), volume.id());
    } else {
      return false;
    }
    return true;
  }

  /** Gives an app's volumes the group of the spec in force. */
  void onRevised(App app) {
    if (app.spec().hasServices()) {
      ofApp(app.user(), app.spec().name())
          .toList()
          .forEach(volume -> put(volume.withGroup(app.spec().group())));
    }
  }

  void snapshot(Consumer<Entry> entries) {
    byId.values().forEach(volume -> entries.accept(new Entry.VolumeChanged(volume)));
  }

  private List<Volume> inUseBy(Slot slot) {
    Map<String, Volume> byName = new TreeMap<>();
    withIds(List.of(bySlot.getOrDefault(slot, Set.of())))
        .forEach(volume -> byName.putIfAbsent(volume.info().volume(), volume));
    return List.copyOf(byName.values());
  }

  private Stream<Volume> withIds(Collection<Set<String>> ids) {
    return ids.stream().flatMap(Set::stream).map(id -> requireNonNull(byId.get(id)));
  }

  /** A volume that changes keeps its place among those of its instance. */
  private void put(Volume volume) {
    Volume before = byId.put(volume.id(), volume);
    if (before != null) {
      count(before, -1);
    }
    count(volume, 1);
    if (volume.deleted()) {
      remove(bySlot, Slot.of(volume.info()), volume.id());
    } else {
      bySlot
          .computeIfAbsent(Slot.of(volume.info()), slot -> new LinkedHashSet<>())
          .add(volume.id());
    }
  }

  private void count(Volume volume, int sign) {
    String owner = volume.info().owner();
    accounts.charge(owner, sign * (VOLUME_BYTES + Footprint.of(volume.info())));
    if (!volume.deleted()) {
      countByOwner.merge(owner, sign, (one, other) -> one + other == 0 ? null : one + other);
    }
    if (sign > 0) {
      byNode.computeIfAbsent(volume.node(), node -> new TreeSet<>()).add(volume.id());
    } else {
      remove(byNode, volume.node(), volume.id());
    }
  }

  private static <K> void remove(Map<K, Set<String>> index, K key, String id) {
    index.computeIfPresent(key, (same, ids) -> ids.remove(id) && ids.isEmpty() ? null : ids);
  }
}
