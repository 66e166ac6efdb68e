package io.weft.journal.raft;

import io.microraft.RaftRole;
import io.microraft.impl.RaftNodeImpl;
import io.microraft.impl.state.RaftState;
import io.weft.journal.messages.RaftRpc;
import io.weft.protocol.Loop;
import java.util.function.Supplier;

/**
 * Decides when an election has failed, in MicroRaft's place. MicroRaft gives up after a short and
 * fixed time, and lets a member stand just after it has voted for another. Where votes travel
 * slowly, no election then ever finishes.
 *
 * <p>Here a candidate waits a whole takeover timeout for its votes, and so does a member that has
 * voted. Only a candidate that was refused tries again sooner. Each wait doubles with every term
 * that has had no leader. Times are those of {@link RaftClock}.
 */
final class Elections {
  private static final int MAX_DOUBLINGS = 3;

  private final Loop loop;
  private final RaftClock clock;
  private final Supplier<RaftNodeImpl> node;
  private int refusedInTerm;
  private long standsBackUntilMillis;

  Elections(Loop loop, RaftClock clock, Supplier<RaftNodeImpl> node) {
    this.loop = loop;
    this.clock = clock;
    this.node = node;
  }

  /**
   * This member has become a candidate. Members differ in {@code splitVoteMillis}, so that two who
   * split one vote do not split the next.
   */
  void begun(long splitVoteMillis) {
    int term = state().term();
    long patienceMillis = backedOff(RaftClock.TIMEOUT_MILLIS + splitVoteMillis);
    look(term, backedOff(splitVoteMillis), clock.millis() + patienceMillis);
  }

  void sent(RaftRpc call) {
    if (call instanceof RaftRpc.VoteResponse vote && vote.granted()) {
      standsBackUntilMillis = clock.millis() + backedOff(RaftClock.TIMEOUT_MILLIS);
    }
  }

  /** Returns whether the node may see this message. */
  boolean admit(int term, RaftRpc call) {
    if (call instanceof RaftRpc.VoteResponse vote && !vote.granted()) {
      refusedInTerm = term;
    } else if (call instanceof RaftRpc.AppendEntries && term >= state().term()) {
      standsBackUntilMillis = 0;
    }
    return !(call instanceof RaftRpc.PreVoteResponse vote
        && vote.granted()
        && clock.millis() < standsBackUntilMillis);
  }

  private void look(int term, long everyMillis, long deadlineMillis) {
    loop.after(
        clock.toReal(everyMillis),
        () -> {
          if (state().role() != RaftRole.CANDIDATE || state().term() != term) {
            return;
          }
          if (refusedInTerm == term || clock.millis() >= deadlineMillis) {
            // With a pre-vote first, a member that is cut off does not raise its term on and on.
            node.get().toFollower(term);
            node.get().runPreVote();
          } else {
            look(term, everyMillis, deadlineMillis);
          }
        });
  }

  /** Every leader appends an entry, so the terms since the last entry have had none. */
  private long backedOff(long millis) {
    int failed = state().term() - state().log().lastLogOrSnapshotTerm() - 1;
    return millis << Math.max(0, Math.min(failed, MAX_DOUBLINGS));
  }

  private RaftState state() {
    return node.get().state();
  }
}
