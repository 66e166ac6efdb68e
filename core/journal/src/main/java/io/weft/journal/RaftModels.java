package io.weft.journal;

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
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Converts between MicroRaft's objects and the stored form, which owes nothing to the library. */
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

  static Stored.Members stored(RaftGroupMembersView view) {
    return new Stored.Members(
        view.getLogIndex(), ids(view.getMembers()), ids(view.getVotingMembers()));
  }

  static Stored.Appended stored(LogEntry entry) {
    if (!(entry.getOperation() instanceof UpdateRaftGroupMembersOp change)) {
      Batch batch = (Batch) entry.getOperation();
      return new Stored.Appended(
          entry.getIndex(), entry.getTerm(), batch.plain(), batch.packed(), null);
    }
    Stored.Move move =
        Stream.of(Stored.Move.values())
            .filter(each -> mode(each) == change.getMode())
            .findFirst()
            .orElseThrow();
    return new Stored.Appended(
        entry.getIndex(),
        entry.getTerm(),
        List.of(),
        null,
        new Stored.Reseating(
            id(change.getEndpoint()),
            move,
            ids(change.getMembers()),
            ids(change.getVotingMembers())));
  }

  static Stored.SnapshotPart stored(SnapshotChunk chunk) {
    return new Stored.SnapshotPart(
        chunk.getIndex(),
        chunk.getTerm(),
        chunk.getSnapshotChunkIndex(),
        chunk.getSnapshotChunkCount(),
        stored(chunk.getGroupMembersView()),
        ((Images) chunk.getOperation()).images());
  }

  static RestoredRaftState restored(StoredState state) {
    Stored.Identity identity = state.identity().orElseThrow();
    Stored.Members founders = state.founders().orElseThrow();
    // A crash may have come between storing the members and storing the vote that they give.
    boolean voting =
        identity.voting()
            || state.snapshot().stream()
                .map(Stored.SnapshotPart::members)
                .findFirst()
                .orElse(founders)
                .voting()
                .contains(identity.id());
    String votedFor = state.vote().votedFor();
    return new RestoredRaftState(
        FACTORY
            .createRaftEndpointPersistentStateBuilder()
            .setLocalEndpoint(new Member(identity.id()))
            .setVoting(voting)
            .build(),
        view(founders),
        FACTORY
            .createRaftTermPersistentStateBuilder()
            .setTerm(state.vote().term())
            .setVotedFor(votedFor == null ? null : new Member(votedFor))
            .build(),
        state.snapshot().isEmpty() ? null : snapshot(state.snapshot()),
        state.log().stream().map(RaftModels::logEntry).toList());
  }

  static LogEntry logEntry(Stored.Appended appended) {
    Stored.Reseating change = appended.reseating();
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

  static SnapshotChunk chunk(Stored.SnapshotPart part) {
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

  static RaftGroupMembersView view(Stored.Members members) {
    return FACTORY
        .createRaftGroupMembersViewBuilder()
        .setLogIndex(members.logIndex())
        .setMembers(endpoints(members.members()))
        .setVotingMembers(endpoints(members.voting()))
        .build();
  }

  static MembershipChangeMode mode(Stored.Move move) {
    return switch (move) {
      case ADMIT -> MembershipChangeMode.ADD_LEARNER;
      case PROMOTE -> MembershipChangeMode.ADD_OR_PROMOTE_TO_FOLLOWER;
      case REMOVE -> MembershipChangeMode.REMOVE_MEMBER;
    };
  }

  static String id(RaftEndpoint endpoint) {
    return ((Member) endpoint).id();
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

  private static List<String> ids(Collection<RaftEndpoint> endpoints) {
    return endpoints.stream().map(RaftModels::id).toList();
  }

  private static List<RaftEndpoint> endpoints(List<String> ids) {
    return ids.stream().<RaftEndpoint>map(Member::new).toList();
  }
}
