package io.weft.journal.raft;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.weft.journal.storage.Folder;
import io.weft.journal.storage.JournalFile;
import io.weft.journal.storage.JournalRecord;
import io.weft.journal.storage.StoredState;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Codec;
import io.weft.protocol.Footprint;
import io.weft.protocol.Loop;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps Raft's persistent state in the journal's file. Each flush appends one frame.
 *
 * <p>After a snapshot, the file is replaced by a compacted one. All members take their snapshots at
 * the same entry, and writing a large snapshot takes longer than the takeover timeout. So the new
 * file is written in the background, while the old file still grows.
 */
public final class RaftLogStore implements RaftStore, Closeable {
  /** If compaction falls this many snapshots behind, the journal compacts on its own thread. */
  static final int MAX_SNAPSHOTS_BEHIND = 5;

  private final StoredState state;
  private final List<JournalRecord> unflushed = new ArrayList<>();
  private final Folder folder;
  private final ClusterKey key;
  private final Loop loop;
  private final long maxEntriesOnDisk;
  private final long maxBytesBetweenSnapshots;
  private JournalFile file;
  private long snapshotIndexOnDisk;
  private boolean snapshotIsFromPeer;
  private boolean compacting;
  private long bytesSinceSnapshot;

  /**
   * The file's length when the background compaction began. Null if none is running, or if the file
   * has been replaced since.
   */
  private @Nullable Long lengthAtCompaction;

  public RaftLogStore(Folder folder, Loop loop, JournalSettings settings) throws IOException {
    this.state = new StoredState(settings.featureLevel());
    this.folder = folder;
    this.key = settings.keys().current();
    this.loop = loop;
    this.maxEntriesOnDisk = (long) settings.appendsPerSnapshot() * MAX_SNAPSHOTS_BEHIND;
    this.maxBytesBetweenSnapshots = settings.bytesPerSnapshot();
    this.file = JournalFile.open(folder, settings.keys(), state::applyFrame);
    this.snapshotIndexOnDisk = state.snapshotIndex();
    this.bytesSinceSnapshot = Footprint.of(state.log());
  }

  public StoredState state() {
    return state;
  }

  /**
   * Whether a snapshot is due by size. Appends stay on the heap until a snapshot covers them, and a
   * few large ones could fill it.
   */
  boolean wantsSnapshot() {
    return bytesSinceSnapshot > maxBytesBetweenSnapshots;
  }

  public void save(JournalRecord record) throws IOException {
    add(record);
    flush();
  }

  @Override
  public void persistAndFlushLocalEndpoint(RaftEndpointPersistentState local) throws IOException {
    save(new JournalRecord.Identity(RaftModels.id(local.getLocalEndpoint()), local.isVoting()));
  }

  @Override
  public void persistAndFlushInitialGroupMembers(RaftGroupMembersView members) throws IOException {
    save(RaftModels.stored(members));
  }

  @Override
  public void persistAndFlushTerm(RaftTermPersistentState term) throws IOException {
    RaftEndpoint votedFor = term.getVotedFor();
    save(new JournalRecord.Vote(term.getTerm(), votedFor == null ? null : RaftModels.id(votedFor)));
  }

  @Override
  public void persistLogEntries(List<LogEntry> entries) {
    entries.forEach(entry -> add(RaftModels.stored(entry)));
  }

  @Override
  public void truncateLogEntriesFrom(long index) {
    add(new JournalRecord.Truncated(index));
  }

  /** A snapshot reaches the disk only once it is whole. */
  @Override
  public void persistSnapshotChunk(SnapshotChunk chunk) {
    JournalRecord.SnapshotPart part = RaftModels.stored(chunk);
    boolean fromPeer = !state.leadsUpTo(part);
    state.apply(part);
    bytesSinceSnapshot = 0;
    snapshotIsFromPeer |= fromPeer && state.snapshotIndex() == part.index();
  }

  @Override
  public void deleteSnapshotChunks(long index, int count) {
    state.dropUnfinishedSnapshot(index);
  }

  @Override
  public void truncateLogEntriesUntil(long index) {
    // The snapshot's last part has already dropped the entries that it covers.
  }

  @Override
  public void flush() throws IOException {
    boolean outdated = state.snapshotIndex() != snapshotIndexOnDisk;
    if (outdated
        && (snapshotIsFromPeer || state.lastIndex() - snapshotIndexOnDisk > maxEntriesOnDisk)) {
      JournalFile draft = JournalFile.draft(folder, "draft", key).writeEach(state.snapshot());
      replaceWith(draft.writeEach(state.recordsAfterSnapshot()), state.snapshotIndex());
      snapshotIsFromPeer = false;
      unflushed.clear();
      return;
    }
    if (!unflushed.isEmpty()) {
      byte[] frame = Codec.encode(unflushed.toArray(JournalRecord[]::new));
      file.write(frame);
      file.sync();
      bytesSinceSnapshot += Math.max(frame.length, Footprint.of(unflushed));
      unflushed.clear();
    }
    if (outdated && !compacting) {
      compacting = true;
      List<JournalRecord.SnapshotPart> snapshot = state.snapshot();
      List<JournalRecord> rest = state.recordsAfterSnapshot();
      lengthAtCompaction = file.length();
      loop.offload(() -> compact(snapshot, rest));
    }
  }

  /** Marks the file as cleanly closed. Call this only if the last write is known to be whole. */
  public void seal() throws IOException {
    file.seal();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void compact(List<JournalRecord.SnapshotPart> snapshot, List<JournalRecord> rest) {
    try {
      JournalFile draft =
          JournalFile.draft(folder, "next", key).writeEach(snapshot).writeEach(rest);
      draft.sync();
      loop.execute(() -> finishCompaction(draft, snapshot.get(0).index()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void finishCompaction(JournalFile draft, long index) {
    compacting = false;
    try {
      if (lengthAtCompaction != null) {
        draft.copyFrames(lengthAtCompaction, file.length());
        replaceWith(draft, index);
      } else {
        draft.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void replaceWith(JournalFile draft, long snapshotIndex) throws IOException {
    JournalFile replaced = file;
    file = draft.publish();
    snapshotIndexOnDisk = snapshotIndex;
    lengthAtCompaction = null;
    // Closing the old file frees its blocks, which takes long if it is large.
    loop.offload(
        () -> {
          try {
            replaced.close();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private void add(JournalRecord record) {
    state.apply(record);
    unflushed.add(record);
  }
}
