package io.weft.journal.raft;

import io.microraft.MembershipChangeMode;
import io.microraft.RaftEndpoint;
import io.microraft.model.RaftModelFactory;
import io.microraft.model.groupop.UpdateRaftGroupMembersOp;
import io.microraft.model.impl.DefaultRaftModelFactory;
import io.microraft.model.log.LogEntry;
import io.microraft.model.log.RaftGroupMembersView;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.log.SnapshotEntry;
import io.microraft.persistence.RestoredRaftState;
import io.weft.engine.state.Image;
import io.weft.journal.storage.Batch;
import io.weft.journal.storage.JournalRecord;
import io.weft.journal.storage.StoredState;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Converts between MicroRaft's objects and the stored records, whose format is independent of
 * MicroRaft.
 */
final class RaftModels {
  static final RaftModelFactory FACTORY = new DefaultRaftModelFactory();

  record Member(String id) implements RaftEndpoint {
    @Override
    public Object getId() {
      return id;
    }
  }

  /** The operation in a snapshot's chunk. */
  record Images(List<Image> images) {}

  private RaftModels() {}

  static JournalRecord.Members stored(RaftGroupMembersView view) {
    return new JournalRecord.Members(
        view.getLogIndex(), ids(view.getMembers()), ids(view.getVotingMembers()));
  }

  static JournalRecord.Appended stored(LogEntry entry) {
    if (!(entry.getOperation() instanceof UpdateRaftGroupMembersOp change)) {
      Batch batch = (Batch) entry.getOperation();
      return new JournalRecord.Appended(
          entry.getIndex(), entry.getTerm(), batch.plain(), batch.packed(), null);
    }
    JournalRecord.ChangeKind kind =
        Stream.of(JournalRecord.ChangeKind.values())
            .filter(each -> mode(each) == change.getMode())
            .findFirst()
            .orElseThrow();
    return new JournalRecord.Appended(
        entry.getIndex(),
        entry.getTerm(),
        List.of(),
        null,
        new JournalRecord.MembershipChange(
            id(change.getEndpoint()),
            kind,
            ids(change.getMembers()),
            ids(change.getVotingMembers())));
  }

  static JournalRecord.SnapshotPart stored(SnapshotChunk chunk) {
    return new JournalRecord.SnapshotPart(
        chunk.getIndex(),
        chunk.getTerm(),
        chunk.getSnapshotChunkIndex(),
        chunk.getSnapshotChunkCount(),
        stored(chunk.getGroupMembersView()),
        ((Images) chunk.getOperation()).images());
  }

  static RestoredRaftState restored(StoredState state) {
    JournalRecord.Identity identity = state.identity().orElseThrow();
    JournalRecord.Members initialVoters = state.initialVoters().orElseThrow();
    // A crash may have come after the members were stored, but before the identity was marked as
    // voting.
    boolean voting =
        identity.voting()
            || state.snapshot().stream()
                .map(JournalRecord.SnapshotPart::members)
                .findFirst()
                .orElse(initialVoters)
                .voting()
                .contains(identity.id());
    String votedFor = state.vote().votedFor();
    return new RestoredRaftState(
        FACTORY
            .createRaftEndpointPersistentStateBuilder()
            .setLocalEndpoint(new Member(identity.id()))
            .setVoting(voting)
            .build(),
        view(initialVoters),
        FACTORY
            .createRaftTermPersistentStateBuilder()
            .setTerm(state.vote().term())
            .setVotedFor(votedFor == null ? null : new Member(votedFor))
            .build(),
        state.snapshot().isEmpty() ? null : snapshot(state.snapshot()),
        state.log().stream().map(RaftModels::logEntry).toList());
  }

  static LogEntry logEntry(JournalRecord.Appended appended) {
    JournalRecord.MembershipChange change = appended.reseating();
    Object operation =
        change == null
            ? appended.batch()
            : FACTORY
                .createUpdateRaftGroupMembersOpBuilder()
                .setEndpoint(new Member(change.member()))
                .setMode(mode(change.move()))
                .setMembers(endpoints(change.members()))
                .setVotingMembers(endpoints(change.voting()))
                .build();
    return FACTORY
        .createLogEntryBuilder()
        .setIndex(appended.index())
        .setTerm(appended.term())
        .setOperation(operation)
        .build();
  }

  static SnapshotChunk chunk(JournalRecord.SnapshotPart part) {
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

  static RaftGroupMembersView view(JournalRecord.Members members) {
    return FACTORY
        .createRaftGroupMembersViewBuilder()
        .setLogIndex(members.logIndex())
        .setMembers(endpoints(members.members()))
        .setVotingMembers(endpoints(members.voting()))
        .build();
  }

  static MembershipChangeMode mode(JournalRecord.ChangeKind kind) {
    return switch (kind) {
      case ADMIT -> MembershipChangeMode.ADD_LEARNER;
      case PROMOTE -> MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER;
      case REMOVE -> MembershipChangeMode.REMOVE_MEMBER;
    };
  }

  static String id(RaftEndpoint endpoint) {
    return ((Member) endpoint).id();
  }

  private static SnapshotEntry snapshot(List<JournalRecord.SnapshotPart> parts) {
    JournalRecord.SnapshotPart first = parts.get(0);
    return FACTORY
        .createSnapshotEntryBuilder()
        .setIndex(first.index())
        .setTerm(first.term())
        .setGroupMembersView(view(first.members()))
        .setSnapshotChunks(parts.stream().map(RaftModels::chunk).toList())
        .build();
  }

  private static List<String> ids(Collection<RaftEndpoint> endpoints) {
    return endpoints.stream().map(RaftModels::id).toList();
  }

  private static List<RaftEndpoint> endpoints(List<String> ids) {
    return ids.stream().<RaftEndpoint>map(Member::new).toList();
  }
}
