package io.weft.journal;

import static io.weft.journal.RaftModels.FACTORY;

import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.InstallSnapshotResponse;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.TriggerLeaderElectionRequest;
import io.microraft.model.message.VoteRequest;
import io.microraft.model.message.VoteResponse;
import io.weft.journal.RaftCall.Position;
import io.weft.journal.RaftCall.Round;
import java.util.List;

/** Converts between MicroRaft's messages and their form on the wire. */
final class RaftCalls {
  static final String GROUP = "weft";

  private RaftCalls() {}

  /** {@code lastIndex} is where the sender's log ends. */
  static RaftCall toWire(RaftMessage message, long lastIndex) {
    if (message instanceof AppendEntriesRequest append) {
      return new RaftCall.Append(
          new Position(append.getPreviousLogIndex(), append.getPreviousLogTerm()),
          append.getLogEntries().stream().map(RaftModels::stored).toList(),
          append.getCommitIndex(),
          new Round(append.getQuerySequenceNumber(), append.getFlowControlSequenceNumber()));
    } else if (message instanceof AppendEntriesSuccessResponse reply) {
      return new RaftCall.Matched(
          reply.getLastLogIndex(),
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    } else if (message instanceof AppendEntriesFailureResponse reply) {
      return new RaftCall.Mismatched(
          reply.getExpectedNextIndex(),
          lastIndex,
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    } else if (message instanceof InstallSnapshotRequest offer) {
      return new RaftCall.Snapshot(
          new Position(offer.getSnapshotIndex(), offer.getSnapshotTerm()),
          offer.getTotalSnapshotChunkCount(),
          RaftModels.stored(offer.getGroupMembersView()),
          offer.getSnapshotChunk() == null ? null : RaftModels.stored(offer.getSnapshotChunk()),
          offer.isSenderLeader(),
          new Round(offer.getQuerySequenceNumber(), offer.getFlowControlSequenceNumber()));
    } else if (message instanceof InstallSnapshotResponse reply) {
      return new RaftCall.PartWanted(
          reply.getSnapshotIndex(),
          reply.getRequestedSnapshotChunkIndex(),
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    }
    return electionToWire(message);
  }

  static RaftMessage fromWire(RaftEndpoint sender, int term, RaftCall call) {
    if (call instanceof RaftCall.Append append) {
      return FACTORY
          .createAppendEntriesRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setPreviousLogIndex(append.after().index())
          .setPreviousLogTerm(append.after().term())
          .setLogEntries(append.entries().stream().map(RaftModels::logEntry).toList())
          .setCommitIndex(append.commitIndex())
          .setQuerySequenceNumber(append.round().query())
          .setFlowControlSequenceNumber(append.round().flow())
          .build();
    } else if (call instanceof RaftCall.Matched reply) {
      return FACTORY
          .createAppendEntriesSuccessResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(reply.lastIndex())
          .setQuerySequenceNumber(reply.round().query())
          .setFlowControlSequenceNumber(reply.round().flow())
          .build();
    } else if (call instanceof RaftCall.Mismatched reply) {
      return FACTORY
          .createAppendEntriesFailureResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setExpectedNextIndex(reply.nextIndex())
          .setQuerySequenceNumber(reply.round().query())
          .setFlowControlSequenceNumber(reply.round().flow())
          .build();
    } else if (call instanceof RaftCall.Snapshot offer) {
      return snapshotFromWire(sender, term, offer);
    } else if (call instanceof RaftCall.PartWanted reply) {
      return FACTORY
          .createInstallSnapshotResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setSnapshotIndex(reply.index())
          .setRequestedSnapshotChunkIndex(reply.part())
          .setQuerySequenceNumber(reply.round().query())
          .setFlowControlSequenceNumber(reply.round().flow())
          .build();
    }
    return electionFromWire(sender, term, call);
  }

  private static RaftMessage snapshotFromWire(
      RaftEndpoint sender, int term, RaftCall.Snapshot offer) {
    return FACTORY
        .createInstallSnapshotRequestBuilder()
        .setGroupId(GROUP)
        .setSender(sender)
        .setTerm(term)
        .setSenderLeader(offer.fromLeader())
        .setSnapshotIndex(offer.at().index())
        .setSnapshotTerm(offer.at().term())
        .setTotalSnapshotChunkCount(offer.parts())
        .setGroupMembersView(RaftModels.view(offer.members()))
        .setSnapshotChunk(offer.part() == null ? null : RaftModels.chunk(offer.part()))
        .setSnapshottedMembers(List.of(sender))
        .setQuerySequenceNumber(offer.round().query())
        .setFlowControlSequenceNumber(offer.round().flow())
        .build();
  }

  private static RaftCall electionToWire(RaftMessage message) {
    if (message instanceof PreVoteRequest ask) {
      return new RaftCall.PreVoteWanted(new Position(ask.getLastLogIndex(), ask.getLastLogTerm()));
    } else if (message instanceof PreVoteResponse reply) {
      return new RaftCall.PreVoted(reply.isGranted());
    } else if (message instanceof VoteRequest ask) {
      return new RaftCall.VoteWanted(
          new Position(ask.getLastLogIndex(), ask.getLastLogTerm()), !ask.isSticky());
    } else if (message instanceof VoteResponse reply) {
      return new RaftCall.Voted(reply.isGranted());
    }
    TriggerLeaderElectionRequest trigger = (TriggerLeaderElectionRequest) message;
    return new RaftCall.Stand(new Position(trigger.getLastLogIndex(), trigger.getLastLogTerm()));
  }

  private static RaftMessage electionFromWire(RaftEndpoint sender, int term, RaftCall call) {
    if (call instanceof RaftCall.PreVoteWanted ask) {
      return FACTORY
          .createPreVoteRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(ask.last().index())
          .setLastLogTerm(ask.last().term())
          .build();
    } else if (call instanceof RaftCall.PreVoted reply) {
      return FACTORY
          .createPreVoteResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setGranted(reply.granted())
          .build();
    } else if (call instanceof RaftCall.VoteWanted ask) {
      return FACTORY
          .createVoteRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(ask.last().index())
          .setLastLogTerm(ask.last().term())
          .setSticky(!ask.askedFor())
          .build();
    } else if (call instanceof RaftCall.Voted reply) {
      return FACTORY
          .createVoteResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setGranted(reply.granted())
          .build();
    }
    Position last = ((RaftCall.Stand) call).last();
    return FACTORY
        .createTriggerLeaderElectionRequestBuilder()
        .setGroupId(GROUP)
        .setSender(sender)
        .setTerm(term)
        .setLastLogIndex(last.index())
        .setLastLogTerm(last.term())
        .build();
  }
}
