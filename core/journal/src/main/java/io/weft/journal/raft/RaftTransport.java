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

/** Carries a Raft node's messages, and on their way makes up for three of MicroRaft's faults. */
final class RaftTransport implements Transport {
  /** One or two denials may be old ones that came late. */
  private static final int DENIALS_BEFORE_NEW_TERM = 10;

  /** By follower, where its log ends, until the leader has stepped back that far. */
  private final Map<RaftEndpoint, Long> logEnds = new HashMap<>();

  private final Map<RaftEndpoint, Integer> denials = new HashMap<>();
  private final PeerTransport peers;
  private final int group;
  private final Elections elections;
  private final Supplier<RaftNodeImpl> node;

  RaftTransport(
      PeerTransport peers,
      List<String> founders,
      Elections elections,
      Supplier<RaftNodeImpl> node) {
    this.peers = peers;
    this.group = founders.hashCode();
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
      // A leader steps back one entry in each round trip. This one's answer is known.
      RaftRpc refusal =
          new RaftRpc.AppendFailed(
              appendEntries.after().index() + 1,
              logEnd,
              new RaftRpc.Round(0, appendEntries.round().flow()));
      handle(target, message.getTerm(), refusal);
      return;
    }
    elections.sent(call);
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
    if (message.call() instanceof RaftRpc.PreVoteResponse && message.term() > state.term() + 1) {
      // A node ignores the term in a refused pre-vote. If it has the only log that can win, nobody
      // is ever elected.
      node.get().toFollower(message.term());
    } else if (message.call() instanceof RaftRpc.AppendSucceeded) {
      denials.remove(sender);
    } else if (message.call() instanceof RaftRpc.AppendFailed reply
        && reply.nextIndex() - 1 <= matchIndex(sender)
        && denials.merge(sender, 1, Integer::sum) >= DENIALS_BEFORE_NEW_TERM) {
      // Its disk has lost an entry that it confirmed, and only a new leader would send that again.
      denials.clear();
      node.get().toFollower(state.term());
    }
    if (elections.admit(message.term(), message.call())) {
      handle(sender, message.term(), message.call());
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

  /** -1 unless this node leads the other. */
  private long matchIndex(RaftEndpoint follower) {
    return Optional.ofNullable(node.get().state().leaderState())
        .map(leader -> leader.getFollowerStateOrNull(follower))
        .map(FollowerState::matchIndex)
        .orElse(-1L);
  }
}
