package io.weft.rm.journal;

import io.microraft.RaftEndpoint;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.persistence.RaftEndpointPersistentState;
import io.microraft.model.persistence.RaftTermPersistentState;
import io.microraft.persistence.RaftStore;
import io.weft.protocol.Codec;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps Raft's state in one file. A flush appends one frame, or after a snapshot, rewrites the
 * file.
 */
final class DiskRaftStore implements RaftStore, Closeable {
  private final StoredState state = new StoredState();
  private final List<Stored> unflushed = new ArrayList<>();
  private final JournalFile file;
  private long snapshotIndexOnDisk;

  DiskRaftStore(Path path) throws IOException {
    file =
        JournalFile.open(
            path, frame -> Stream.of(Codec.decode(frame, Stored[].class)).forEach(state::apply));
    snapshotIndexOnDisk = state.snapshotIndex();
  }

  StoredState state() {
    return state;
  }

  @Override
  public void persistAndFlushLocalEndpoint(RaftEndpointPersistentState local) throws IOException {
    add(new Stored.Identity(local.getLocalEndpoint().getId().toString(), local.isVoting()));
    flush();
  }

  @Override
  public void persistAndFlushInitialGroupMembers(RaftGroupMembersView members) throws IOException {
    add(RaftModels.stored(members));
    flush();
  }

  @Override
  public void persistAndFlushTerm(RaftTermPersistentState term) throws IOException {
    RaftEndpoint votedFor = term.getVotedFor();
    add(new Stored.Vote(term.getTerm(), votedFor == null ? null : votedFor.getId().toString()));
    flush();
  }

  @Override
  public void persistLogEntries(List<LogEntry> entries) {
    entries.forEach(entry -> add(RaftModels.stored(entry)));
  }

  @Override
  public void truncateLogEntriesFrom(long index) {
    add(new Stored.Truncated(index));
  }

  /** A snapshot reaches the disk only once it is whole. */
  @Override
  public void persistSnapshotChunk(SnapshotChunk chunk) {
    state.apply(RaftModels.stored(chunk));
  }

  @Override
  public void deleteSnapshotChunks(long index, int count) {
    // An unfinished snapshot is only in memory, where the next one displaces it.
  }

  @Override
  public void truncateLogEntriesUntil(long index) {
    // The flush that stored the snapshot has already dropped the entries that it covers.
  }

  @Override
  public void flush() throws IOException {
    if (state.snapshotIndex() != snapshotIndexOnDisk) {
      file.replace(
          state.compacted().stream().map(change -> Codec.encode(new Stored[] {change})).iterator());
      snapshotIndexOnDisk = state.snapshotIndex();
    } else if (!unflushed.isEmpty()) {
      file.append(Codec.encode(unflushed.toArray(Stored[]::new)));
    }
    unflushed.clear();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private void add(Stored change) {
    state.apply(change);
    unflushed.add(change);
  }
}
