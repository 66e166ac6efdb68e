package io.weft.journal.raft;

import static io.weft.journal.raft.RaftModels.FACTORY;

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
import io.weft.journal.messages.RaftRpc;
import io.weft.journal.messages.RaftRpc.Position;
import io.weft.journal.messages.RaftRpc.Round;
import java.util.List;

/** Converts between MicroRaft's messages and their form on the wire. */
final class RaftRpcs {
  static final String GROUP = "weft";

  private RaftRpcs() {}

  /** {@code lastIndex} is where the sender's log ends. */
  static RaftRpc toWire(RaftMessage message, long lastIndex) {
    if (message instanceof AppendEntriesRequest append) {
      return new RaftRpc.AppendEntries(
          new Position(append.getPreviousLogIndex(), append.getPreviousLogTerm()),
          append.getLogEntries().stream().map(RaftModels::stored).toList(),
          append.getCommitIndex(),
          new Round(append.getQuerySequenceNumber(), append.getFlowControlSequenceNumber()));
    } else if (message instanceof AppendEntriesSuccessResponse reply) {
      return new RaftRpc.AppendSucceeded(
          reply.getLastLogIndex(),
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    } else if (message instanceof AppendEntriesFailureResponse reply) {
      return new RaftRpc.AppendFailed(
          reply.getExpectedNextIndex(),
          lastIndex,
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    } else if (message instanceof InstallSnapshotRequest offer) {
      return new RaftRpc.InstallSnapshot(
          new Position(offer.getSnapshotIndex(), offer.getSnapshotTerm()),
          offer.getTotalSnapshotChunkCount(),
          RaftModels.stored(offer.getGroupMembersView()),
          offer.getSnapshotChunk() == null ? null : RaftModels.stored(offer.getSnapshotChunk()),
          offer.isSenderLeader(),
          new Round(offer.getQuerySequenceNumber(), offer.getFlowControlSequenceNumber()));
    } else if (message instanceof InstallSnapshotResponse reply) {
      return new RaftRpc.SnapshotPartRequest(
          reply.getSnapshotIndex(),
          reply.getRequestedSnapshotChunkIndex(),
          new Round(reply.getQuerySequenceNumber(), reply.getFlowControlSequenceNumber()));
    }
    return electionToWire(message);
  }

  static RaftMessage fromWire(RaftEndpoint sender, int term, RaftRpc rpc) {
    if (rpc instanceof RaftRpc.AppendEntries appendEntries) {
      return FACTORY
          .createAppendEntriesRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setPreviousLogIndex(appendEntries.after().index())
          .setPreviousLogTerm(appendEntries.after().term())
          .setLogEntries(appendEntries.entries().stream().map(RaftModels::logEntry).toList())
          .setCommitIndex(appendEntries.commitIndex())
          .setQuerySequenceNumber(appendEntries.round().query())
          .setFlowControlSequenceNumber(appendEntries.round().flow())
          .build();
    } else if (rpc instanceof RaftRpc.AppendSucceeded reply) {
      return FACTORY
          .createAppendEntriesSuccessResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(reply.lastIndex())
          .setQuerySequenceNumber(reply.round().query())
          .setFlowControlSequenceNumber(reply.round().flow())
          .build();
    } else if (rpc instanceof RaftRpc.AppendFailed reply) {
      return FACTORY
          .createAppendEntriesFailureResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setExpectedNextIndex(reply.nextIndex())
          .setQuerySequenceNumber(reply.round().query())
          .setFlowControlSequenceNumber(reply.round().flow())
          .build();
    } else if (rpc instanceof RaftRpc.InstallSnapshot offer) {
      return snapshotFromWire(sender, term, offer);
    } else if (rpc instanceof RaftRpc.SnapshotPartRequest reply) {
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
    return electionFromWire(sender, term, rpc);
  }

  private static RaftMessage snapshotFromWire(
      RaftEndpoint sender, int term, RaftRpc.InstallSnapshot offer) {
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

  private static RaftRpc electionToWire(RaftMessage message) {
    if (message instanceof PreVoteRequest request) {
      return new RaftRpc.PreVoteRequest(
          new Position(request.getLastLogIndex(), request.getLastLogTerm()));
    } else if (message instanceof PreVoteResponse reply) {
      return new RaftRpc.PreVoteResponse(reply.isGranted());
    } else if (message instanceof VoteRequest request) {
      return new RaftRpc.VoteRequest(
          new Position(request.getLastLogIndex(), request.getLastLogTerm()), !request.isSticky());
    } else if (message instanceof VoteResponse reply) {
      return new RaftRpc.VoteResponse(reply.isGranted());
    }
    TriggerLeaderElectionRequest trigger = (TriggerLeaderElectionRequest) message;
    return new RaftRpc.TimeoutNow(
        new Position(trigger.getLastLogIndex(), trigger.getLastLogTerm()));
  }

  private static RaftMessage electionFromWire(RaftEndpoint sender, int term, RaftRpc rpc) {
    if (rpc instanceof RaftRpc.PreVoteRequest request) {
      return FACTORY
          .createPreVoteRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(request.last().index())
          .setLastLogTerm(request.last().term())
          .build();
    } else if (rpc instanceof RaftRpc.PreVoteResponse reply) {
      return FACTORY
          .createPreVoteResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setGranted(reply.granted())
          .build();
    } else if (rpc instanceof RaftRpc.VoteRequest request) {
      return FACTORY
          .createVoteRequestBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setLastLogIndex(request.last().index())
          .setLastLogTerm(request.last().term())
          .setSticky(!request.leadershipTransfer())
          .build();
    } else if (rpc instanceof RaftRpc.VoteResponse reply) {
      return FACTORY
          .createVoteResponseBuilder()
          .setGroupId(GROUP)
          .setSender(sender)
          .setTerm(term)
          .setGranted(reply.granted())
          .build();
    }
    Position last = ((RaftRpc.TimeoutNow) rpc).last();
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
