package io.weft.journal.storage;

import io.weft.protocol.Codec;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sum of all {@link JournalRecord} changes, which is what a compacted file holds. */
public final class StoredState {
  private final NavigableMap<Long, JournalRecord.Appended> log = new TreeMap<>();
  private final NavigableMap<Long, Map<Integer, JournalRecord.SnapshotPart>> unfinishedSnapshots =
      new TreeMap<>();
  private List<JournalRecord.SnapshotPart> snapshot = List.of();
  private JournalRecord.@Nullable Identity identity;
  private JournalRecord.@Nullable Members founders;
  private JournalRecord.Vote vote = new JournalRecord.Vote(0, null);

  public void applyFrame(InputStream frame) {
    Stream.of(Codec.decode(frame, JournalRecord[].class)).forEach(this::apply);
  }

  public void apply(JournalRecord change) {
    if (change instanceof JournalRecord.Identity changed) {
      identity = changed;
    } else if (change instanceof JournalRecord.Members changed) {
      founders = changed;
    } else if (change instanceof JournalRecord.Vote changed) {
      vote = changed;
    } else if (change instanceof JournalRecord.Appended appended) {
      log.put(appended.index(), appended);
    } else if (change instanceof JournalRecord.Truncated truncated) {
      log.tailMap(truncated.fromIndex(), true).clear();
    } else if (change instanceof JournalRecord.SnapshotPart part) {
      collect(part);
    } else {
      throw new IllegalArgumentException("no rule applies " + change);
    }
  }

  public Optional<JournalRecord.Identity> identity() {
    return Optional.ofNullable(identity);
  }

  public Optional<JournalRecord.Members> founders() {
    return Optional.ofNullable(founders);
  }

  public JournalRecord.Vote vote() {
    return vote;
  }

  public List<JournalRecord.SnapshotPart> snapshot() {
    return snapshot;
  }

  public long snapshotIndex() {
    return snapshot.isEmpty() ? 0 : snapshot.get(0).index();
  }

  public long lastIndex() {
    return log.isEmpty() ? snapshotIndex() : log.lastKey();
  }

  public Collection<JournalRecord.Appended> log() {
    return log.values();
  }

  /** Whether a snapshot only sums up entries that the log has. */
  public boolean leadsUpTo(JournalRecord.SnapshotPart part) {
    JournalRecord.Appended last = log.get(part.index());
    return last != null && last.term() == part.term();
  }

  public void dropUnfinishedSnapshot(long index) {
    unfinishedSnapshots.remove(index);
  }

  /** The fewest changes that rebuild this state from its snapshot. */
  public List<JournalRecord> besidesSnapshot() {
    List<JournalRecord> changes = new ArrayList<>();
    identity().ifPresent(changes::add);
    founders().ifPresent(changes::add);
    changes.add(vote);
    changes.addAll(log.values());
    return changes;
  }

  private void collect(JournalRecord.SnapshotPart part) {
    Map<Integer, JournalRecord.SnapshotPart> parts =
        unfinishedSnapshots.computeIfAbsent(part.index(), first -> new TreeMap<>());
    parts.put(part.part(), part);
    if (parts.size() == part.parts()) {
      snapshot = List.copyOf(parts.values());
      unfinishedSnapshots.headMap(part.index(), true).clear();
      // Entries that do not lead up to it are a deposed leader's, whatever their index.
      (leadsUpTo(part) ? log.headMap(part.index(), true) : log).clear();
    }
  }
}
