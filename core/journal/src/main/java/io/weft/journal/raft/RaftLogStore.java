package io.weft.journal.raft;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.weft.journal.Journal;
import io.weft.journal.storage.Folder;
import io.weft.journal.storage.JournalFile;
import io.weft.journal.storage.JournalRecord;
import io.weft.journal.storage.StoredState;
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
 * Keeps Raft's state in one file, to which a flush appends one frame.
 *
 * <p>After a snapshot the file is replaced. All members take theirs at the same entry, and a large
 * one takes longer to write than a takeover takes to begin. So that happens in the background,
 * while the old file still grows.
 */
public final class RaftLogStore implements RaftStore, Closeable {
  /** If the background falls so many snapshots behind, the journal waits for it. */
  static final int MAX_SNAPSHOTS_BEHIND = 5;

  /** A snapshot comes early once appends have been larger than this on average. */
  public static final long BYTES_PER_APPEND = 16 * 1024;

  private final StoredState state = new StoredState();
  private final List<JournalRecord> unflushed = new ArrayList<>();
  private final Folder folder;
  private final Loop loop;
  private final long maxEntriesOnDisk;
  private final long maxBytesBetweenSnapshots;
  private JournalFile file;
  private long snapshotIndexOnDisk;
  private boolean snapshotIsFromPeer;
  private boolean compacting;
  private long bytesSinceSnapshot;

  /** The file's length when the compaction began. Null without one, and once it is overtaken. */
  private @Nullable Long compactedLength;

  public RaftLogStore(Folder folder, Loop loop, Journal.Settings settings) throws IOException {
    this.folder = folder;
    this.loop = loop;
    this.maxEntriesOnDisk = (long) settings.appendsPerSnapshot() * MAX_SNAPSHOTS_BEHIND;
    this.maxBytesBetweenSnapshots = settings.bytesPerSnapshot();
    this.file = JournalFile.open(folder, state::applyFrame);
    this.snapshotIndexOnDisk = state.snapshotIndex();
    this.bytesSinceSnapshot = Footprint.of(state.log());
  }

  /** Writes changes to a draft, each in a frame of its own. */
  public static JournalFile write(JournalFile draft, List<? extends JournalRecord> changes)
      throws IOException {
    for (JournalRecord change : changes) {
      draft.write(Codec.encode(new JournalRecord[] {change}));
    }
    return draft;
  }

  public StoredState state() {
    return state;
  }

  /** Appends stay in memory until a snapshot covers them, and a few large ones could fill it. */
  boolean wantsSnapshot() {
    return bytesSinceSnapshot > maxBytesBetweenSnapshots;
  }

  public void save(JournalRecord change) throws IOException {
    add(change);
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
      JournalFile draft = write(JournalFile.draft(folder, "draft"), state.snapshot());
      replaceWith(write(draft, state.besidesSnapshot()), state.snapshotIndex());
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
      List<JournalRecord> rest = state.besidesSnapshot();
      compactedLength = file.length();
      loop.offload(() -> compact(snapshot, rest));
    }
  }

  /** Only for a file whose last write is known to be whole. */
  public void seal() throws IOException {
    file.seal();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void compact(List<JournalRecord.SnapshotPart> snapshot, List<JournalRecord> rest) {
    try {
      JournalFile draft = write(write(JournalFile.draft(folder, "next"), snapshot), rest);
      draft.sync();
      loop.execute(() -> finishCompaction(draft, snapshot.get(0).index()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void finishCompaction(JournalFile draft, long index) {
    compacting = false;
    try {
      if (compactedLength != null) {
        draft.copyFrames(compactedLength, file.length());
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
    compactedLength = null;
    // Closing frees its blocks, which takes long for a large one.
    loop.offload(
        () -> {
          try {
            replaced.close();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  private void add(JournalRecord change) {
    state.apply(change);
    unflushed.add(change);
  }
}
