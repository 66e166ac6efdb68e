package io.weft.journal.storage;

import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.protocol.Codec;
import io.weft.protocol.FeatureLevel;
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

/**
 * Raft's persistent state: the result of applying every {@link JournalRecord} in order. A compacted
 * file holds just this state.
 */
public final class StoredState {
  private final NavigableMap<Long, JournalRecord.Appended> log = new TreeMap<>();
  private final NavigableMap<Long, Map<Integer, JournalRecord.SnapshotPart>> unfinishedSnapshots =
      new TreeMap<>();
  private final int featureLevel;
  private List<JournalRecord.SnapshotPart> snapshot = List.of();
  private JournalRecord.@Nullable Identity identity;
  private JournalRecord.@Nullable Members initialVoters;
  private JournalRecord.Vote vote = new JournalRecord.Vote(0, null);

  /** {@code featureLevel} is the highest level whose records this state takes. */
  public StoredState(int featureLevel) {
    this.featureLevel = featureLevel;
  }

  public void applyFrame(InputStream frame) {
    Stream.of(Codec.decode(frame, JournalRecord[].class)).forEach(this::apply);
  }

  public void apply(JournalRecord record) {
    if (record instanceof JournalRecord.Identity changed) {
      identity = changed;
    } else if (record instanceof JournalRecord.Members changed) {
      initialVoters = changed;
    } else if (record instanceof JournalRecord.Vote changed) {
      vote = changed;
    } else if (record instanceof JournalRecord.Appended appended) {
      appended.entries().forEach(this::requireSupported);
      log.put(appended.index(), appended);
    } else if (record instanceof JournalRecord.Truncated truncated) {
      log.tailMap(truncated.fromIndex(), true).clear();
    } else if (record instanceof JournalRecord.SnapshotPart part) {
      for (Image image : part.images()) {
        if (image instanceof Image.EntryImage piece) {
          requireSupported(piece.entry());
        }
      }
      collect(part);
    } else {
      throw new IllegalArgumentException("no rule applies " + record);
    }
  }

  public Optional<JournalRecord.Identity> identity() {
    return Optional.ofNullable(identity);
  }

  public Optional<JournalRecord.Members> initialVoters() {
    return Optional.ofNullable(initialVoters);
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

  /** Whether the log has the last entry that a snapshot covers. */
  public boolean leadsUpTo(JournalRecord.SnapshotPart part) {
    JournalRecord.Appended last = log.get(part.index());
    return last != null && last.term() == part.term();
  }

  public void dropUnfinishedSnapshot(long index) {
    unfinishedSnapshots.remove(index);
  }

  /** The fewest records that rebuild this state when they follow its snapshot. */
  public List<JournalRecord> recordsAfterSnapshot() {
    List<JournalRecord> records = new ArrayList<>();
    identity().ifPresent(records::add);
    initialVoters().ifPresent(records::add);
    records.add(vote);
    records.addAll(log.values());
    return records;
  }

  /**
   * The entry that raises the level comes before all that needs it. A member that stops there never
   * stores an entry without the fields that it could not read.
   */
  private void requireSupported(Entry entry) {
    if (entry instanceof Entry.FeatureLevelRaised raised) {
      FeatureLevel.requireSupported(raised.level(), featureLevel);
    }
  }

  private void collect(JournalRecord.SnapshotPart part) {
    Map<Integer, JournalRecord.SnapshotPart> parts =
        unfinishedSnapshots.computeIfAbsent(part.index(), first -> new TreeMap<>());
    parts.put(part.part(), part);
    if (parts.size() == part.parts()) {
      snapshot = List.copyOf(parts.values());
      unfinishedSnapshots.headMap(part.index(), true).clear();
      // If the log does not lead up to the snapshot, all its entries are a deposed leader's,
      // whatever their index.
      (leadsUpTo(part) ? log.headMap(part.index(), true) : log).clear();
    }
  }
}
