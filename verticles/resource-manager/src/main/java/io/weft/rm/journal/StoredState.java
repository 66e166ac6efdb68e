package io.weft.rm.journal;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The sum of all {@link Stored} changes, which is what a compacted file holds. */
final class StoredState {
  private final NavigableMap<Long, Stored.Appended> log = new TreeMap<>();
  private final NavigableMap<Integer, Stored.SnapshotPart> unfinishedSnapshot = new TreeMap<>();
  private List<Stored.SnapshotPart> snapshot = List.of();
  private Stored.@Nullable Identity identity;
  private Stored.@Nullable Members members;
  private Stored.Vote vote = new Stored.Vote(0, null);

  void apply(Stored change) {
    if (change instanceof Stored.Identity changed) {
      identity = changed;
    } else if (change instanceof Stored.Members changed) {
      members = changed;
    } else if (change instanceof Stored.Vote changed) {
      vote = changed;
    } else if (change instanceof Stored.Appended appended) {
      log.put(appended.index(), appended);
    } else if (change instanceof Stored.Truncated truncated) {
      log.tailMap(truncated.fromIndex(), true).clear();
    } else if (change instanceof Stored.SnapshotPart part) {
      collect(part);
    } else {
      throw new IllegalArgumentException("no rule applies " + change);
    }
  }

  Optional<Stored.Identity> identity() {
    return Optional.ofNullable(identity);
  }

  Optional<Stored.Members> members() {
    return Optional.ofNullable(members);
  }

  Stored.Vote vote() {
    return vote;
  }

  List<Stored.SnapshotPart> snapshot() {
    return snapshot;
  }

  long snapshotIndex() {
    return snapshot.isEmpty() ? 0 : snapshot.get(0).index();
  }

  Collection<Stored.Appended> log() {
    return log.values();
  }

  /** The fewest changes that rebuild this state. */
  List<Stored> compacted() {
    List<Stored> changes = new ArrayList<>();
    identity().ifPresent(changes::add);
    members().ifPresent(changes::add);
    changes.add(vote);
    changes.addAll(snapshot);
    changes.addAll(log.values());
    return changes;
  }

  private void collect(Stored.SnapshotPart part) {
    if (!unfinishedSnapshot.isEmpty()
        && unfinishedSnapshot.firstEntry().getValue().index() != part.index()) {
      unfinishedSnapshot.clear();
    }
    unfinishedSnapshot.put(part.part(), part);
    if (unfinishedSnapshot.size() == part.parts()) {
      snapshot = List.copyOf(unfinishedSnapshot.values());
      unfinishedSnapshot.clear();
      log.headMap(part.index(), true).clear();
    }
  }
}
