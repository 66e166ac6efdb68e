package io.weft.rm.journal;

import io.microraft.RaftEndpoint;
import io.microraft.model.RaftModelFactory;
import io.microraft.model.impl.DefaultRaftModelFactory;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.log.SnapshotEntry;
import io.microraft.persistence.RestoredRaftState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Converts between MicroRaft's objects and the stored form, which owes nothing to the library. */
final class RaftModels {
  private static final RaftModelFactory FACTORY = new DefaultRaftModelFactory();

  record Member(String id) implements RaftEndpoint {
    @Override
    public Object getId() {
      return id;
    }
  }

  /** The operation in a log entry. */
  record Batch(List<Entry> entries) {}

  /** The operation in a snapshot's chunk. */
  record Images(List<Image> images) {}

  private RaftModels() {}

  static Stored.Members stored(RaftGroupMembersView view) {
    return new Stored.Members(
        view.getLogIndex(), ids(view.getMembers()), ids(view.getVotingMembers()));
  }

  static Stored stored(LogEntry entry) {
    return new Stored.Appended(
        entry.getIndex(), entry.getTerm(), ((Batch) entry.getOperation()).entries());
  }

  static Stored stored(SnapshotChunk chunk) {
    return new Stored.SnapshotPart(
        chunk.getIndex(),
        chunk.getTerm(),
        chunk.getSnapshotChunkIndex(),
        chunk.getSnapshotChunkCount(),
        stored(chunk.getGroupMembersView()),
        ((Images) chunk.getOperation()).images());
  }

  static Optional<RestoredRaftState> restored(StoredState state) {
    if (state.members().isEmpty()) {
      return Optional.empty();
    }
    Stored.Identity identity = state.identity().orElseThrow();
    String votedFor = state.vote().votedFor();
    return Optional.of(
        new RestoredRaftState(
            FACTORY
                .createRaftEndpointPersistentStateBuilder()
                .setLocalEndpoint(new Member(identity.id()))
                .setVoting(identity.voting())
                .build(),
            view(state.members().get()),
            FACTORY
                .createRaftTermPersistentStateBuilder()
                .setTerm(state.vote().term())
                .setVotedFor(votedFor == null ? null : new Member(votedFor))
                .build(),
            state.snapshot().isEmpty() ? null : snapshot(state.snapshot()),
            state.log().stream().map(RaftModels::logEntry).toList()));
  }

  private static LogEntry logEntry(Stored.Appended appended) {
    return FACTORY
        .createLogEntryBuilder()
        .setIndex(appended.index())
        .setTerm(appended.term())
        .setOperation(new Batch(appended.entries()))
        .build();
  }

  private static SnapshotEntry snapshot(List<Stored.SnapshotPart> parts) {
    Stored.SnapshotPart first = parts.get(0);
    return FACTORY
        .createSnapshotEntryBuilder()
        .setIndex(first.index())
        .setTerm(first.term())
        .setGroupMembersView(view(first.members()))
        .setSnapshotChunks(parts.stream().map(RaftModels::chunk).toList())
        .build();
  }

  private static SnapshotChunk chunk(Stored.SnapshotPart part) {
    return FACTORY
        .createSnapshotChunkBuilder()
        .setIndex(part.index())
        .setTerm(part.term())
        .setSnapshotChunkIndex(part.part())
        .setSnapshotChunkCount(part.parts())
        .setGroupMembersView(view(part.members()))
        .setOperation(new Images(part.images()))
        .build();
  }

  private static RaftGroupMembersView view(Stored.Members members) {
    return FACTORY
        .createRaftGroupMembersViewBuilder()
        .setLogIndex(members.logIndex())
        .setMembers(endpoints(members.members()))
        .setVotingMembers(endpoints(members.voting()))
        .build();
  }

  private static List<String> ids(Collection<RaftEndpoint> endpoints) {
    return endpoints.stream().map(endpoint -> endpoint.getId().toString()).toList();
  }

  private static List<RaftEndpoint> endpoints(List<String> ids) {
    return ids.stream().<RaftEndpoint>map(Member::new).toList();
  }
}
