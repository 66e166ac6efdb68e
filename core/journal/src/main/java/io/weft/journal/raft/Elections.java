package io.weft.journal.raft;

import io.microraft.RaftRole;
import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.state.RaftState;
import io.weft.journal.messages.RaftRpc;
import io.weft.protocol.Loop;
import java.util.function.Supplier;

/**
 * Decides when an election has failed, in place of MicroRaft's own timer. MicroRaft gives up after
 * a short, fixed time, and lets a member become a candidate just after it has voted for another.
 * Where votes travel slowly, no election would ever finish.
 *
 * <p>Here a candidate waits a whole takeover timeout for its votes, and so does a member that has
 * voted. Only a candidate that was refused a vote tries again sooner. Each wait doubles with every
 * term that has had no leader. Times are those of {@link RaftClock}.
 */
final class Elections {
  private static final int MAX_DOUBLINGS = 3;

  private final Loop loop;
  private final RaftClock clock;
  private final Supplier<RaftNodeImpl> node;
  private int refusedInTerm;
  private long noCandidacyUntilMillis;

  Elections(Loop loop, RaftClock clock, Supplier<RaftNodeImpl> node) {
    this.loop = loop;
    this.clock = clock;
    this.node = node;
  }

  /**
   * Starts the timer when this member becomes a candidate. Each member has a different {@code
   * splitVoteMillis}, so that two candidates that split one vote do not split the next.
   */
  void onCandidacy(long splitVoteMillis) {
    int term = state().term();
    long timeoutMillis = backedOff(RaftClock.TIMEOUT_MILLIS + splitVoteMillis);
    checkLater(term, backedOff(splitVoteMillis), clock.millis() + timeoutMillis);
  }

  void onSend(RaftRpc rpc) {
    if (rpc instanceof RaftRpc.VoteResponse vote && vote.granted()) {
      noCandidacyUntilMillis = clock.millis() + backedOff(RaftClock.TIMEOUT_MILLIS);
    }
  }

  /** Notes an incoming message, and returns whether the Raft node should be given it. */
  boolean onReceive(int term, RaftRpc rpc) {
    if (rpc instanceof RaftRpc.VoteResponse vote && !vote.granted()) {
      refusedInTerm = term;
    } else if (rpc instanceof RaftRpc.AppendEntries && term >= state().term()) {
      noCandidacyUntilMillis = 0;
    }
    return !(rpc instanceof RaftRpc.PreVoteResponse vote
        && vote.granted()
        && clock.millis() < noCandidacyUntilMillis);
  }

  private void checkLater(int term, long everyMillis, long deadlineMillis) {
    loop.after(
        clock.toReal(everyMillis),
        () -> {
          if (state().role() != RaftRole.CANDIDATE || state().term() != term) {
            return;
          }
          if (refusedInTerm == term || clock.millis() >= deadlineMillis) {
            // The pre-vote keeps a member that is cut off from raising its term again and again.
            node.get().toFollower(term);
            node.get().runPreVote();
          } else {
            checkLater(term, everyMillis, deadlineMillis);
          }
        });
  }

  /**
   * Doubles a wait for each failed term. Every leader appends an entry, so the terms since the last
   * entry have had no leader.
   */
  private long backedOff(long millis) {
    int failed = state().term() - state().log().lastLogOrSnapshotTerm() - 1;
    return millis << Math.max(0, Math.min(failed, MAX_DOUBLINGS));
  }

  private RaftState state() {
    return node.get().state();
  }
}
