package io.weft.journal.raft;

import io.microraft.RaftEndpoint;
import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.state.FollowerState;
import io.microraft.impl.state.RaftState;
import io.microraft.model.message.RaftMessage;
import io.microraft.transport.Transport;
import io.weft.journal.messages.PeerMessage;
import io.weft.journal.messages.PeerTransport;
import io.weft.journal.messages.RaftRpc;
import io.weft.journal.messages.Voter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Carries a Raft node's messages. It also works around three of MicroRaft's faults, each of which
 * is explained where it is handled.
 */
final class RaftTransport implements Transport {
  /**
   * How often a follower must reject entries that it has confirmed before the leader steps down.
   * One or two rejections may be old replies that came late.
   */
  private static final int REJECTIONS_BEFORE_NEW_TERM = 10;

  /** Where each follower's log ends, kept until the leader has stepped back that far. */
  private final Map<RaftEndpoint, Long> logEnds = new HashMap<>();

  private final Map<RaftEndpoint, Integer> rejections = new HashMap<>();
  private final PeerTransport peers;
  private final int group;
  private final Elections elections;
  private final Supplier<RaftNodeImpl> node;

  RaftTransport(
      PeerTransport peers,
      List<String> initialVoters,
      Elections elections,
      Supplier<RaftNodeImpl> node) {
    this.peers = peers;
    this.group = initialVoters.hashCode();
    this.elections = elections;
    this.node = node;
  }

  @Override
  public void send(RaftEndpoint target, RaftMessage message) {
    RaftRpc call = RaftRpcs.toWire(message, node.get().state().log().lastLogOrSnapshotIndex());
    Long logEnd = logEnds.remove(target);
    if (logEnd != null
        && call instanceof RaftRpc.AppendEntries appendEntries
        && appendEntries.after().index() > logEnd
        && appendEntries.round().flow() != 0) {
      // MicroRaft's leader steps back only one entry in each round trip. The follower is sure to
      // reject this request, so the reply is made here.
      RaftRpc rejection =
          new RaftRpc.AppendFailed(
              appendEntries.after().index() + 1,
              logEnd,
              new RaftRpc.Round(0, appendEntries.round().flow()));
      handle(target, message.getTerm(), rejection);
      return;
    }
    elections.onSend(call);
    String to = RaftModels.id(target);
    peers.send(
        Voter.nameIn(to),
        new PeerMessage.Raft(
            group, RaftModels.id(message.getSender()), to, message.getTerm(), call));
  }

  @Override
  public boolean isReachable(RaftEndpoint endpoint) {
    return true;
  }

  void receive(PeerMessage.Raft message) {
    RaftState state = node.get().state();
    if (message.group() != group || !message.to().equals(RaftModels.id(state.localEndpoint()))) {
      return;
    }
    RaftEndpoint sender = new RaftModels.Member(message.from());
    if (message.rpc() instanceof RaftRpc.PreVoteResponse && message.term() > state.term() + 1) {
      // MicroRaft ignores the term in a refused pre-vote. If this member has the only log that can
      // win, no leader would ever be elected.
      node.get().toFollower(message.term());
    } else if (message.rpc() instanceof RaftRpc.AppendSucceeded) {
      rejections.remove(sender);
    } else if (message.rpc() instanceof RaftRpc.AppendFailed reply
        && reply.nextIndex() - 1 <= matchIndex(sender)
        && rejections.merge(sender, 1, Integer::sum) >= REJECTIONS_BEFORE_NEW_TERM) {
      // The follower's disk has lost an entry that it had confirmed. Only a new leader would send
      // that entry again.
      rejections.clear();
      node.get().toFollower(state.term());
    }
    if (elections.onReceive(message.term(), message.rpc())) {
      handle(sender, message.term(), message.rpc());
    }
  }

  private void handle(RaftEndpoint sender, int term, RaftRpc call) {
    if (call instanceof RaftRpc.AppendFailed reply
        && matchIndex(sender) == 0
        && term == node.get().state().term()) {
      logEnds.put(sender, reply.lastIndex());
    }
    node.get().handle(RaftRpcs.fromWire(sender, term, call));
  }

  /** The last index that a follower has confirmed, or -1 unless this member is its leader. */
  private long matchIndex(RaftEndpoint follower) {
    return Optional.ofNullable(node.get().state().leaderState())
        .map(leader -> leader.getFollowerStateOrNull(follower))
        .map(FollowerState::matchIndex)
        .orElse(-1L);
  }
}
