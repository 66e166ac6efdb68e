package io.weft.journal;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.journal.membership.PeerTable;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.Replica;
import io.weft.protocol.Loop;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns Raft's leadership into a {@link LeaderLease} for the engine, or transfers the leadership to
 * another member.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback only passes a result on.
final class Leadership {
  private final Replica replica;
  private final Loop loop;
  private final PeerTable peerTable;
  private final boolean witness;
  private final Consumer<LeaderLease> onElected;

  private @Nullable LeaderTerm leaderTerm;
  private @Nullable Voter successor;
  private boolean transferring;
  private int lastLeaseTerm;

  Leadership(
      Replica replica,
      Loop loop,
      PeerTable peerTable,
      boolean witness,
      Consumer<LeaderLease> onElected) {
    this.replica = replica;
    this.loop = loop;
    this.peerTable = peerTable;
    this.witness = witness;
    this.onElected = onElected;
  }

  boolean isActive() {
    return leaderTerm != null;
  }

  boolean isHandingOver() {
    return transferring;
  }

  /** Begins or ends the lease, to match what Raft has just done. */
  void reconcile() {
    if (leaderTerm != null && !leaderTerm.isValid()) {
      resign();
    }
    if (leaderTerm == null && !witness) {
      replica.spareState().prepare(replica.committed(), loop);
    }
    if (!replica.isLeader()) {
      successor = null;
    } else if (leaderTerm == null && !transferring && replica.isFullyApplied()) {
      // A witness must be able to win an election, since it may be the only member with the whole
      // journal. It then transfers the leadership.
      successor = witness ? bestSuccessor(null).orElse(null) : successor;
      if (successor != null) {
        transfer(successor);
      } else if (replica.term() == lastLeaseTerm) {
        // Nodes that have joined one engine would ignore a second engine with the same epoch.
        replica.beginNewTerm();
      } else {
        replica.spareState().take().ifPresent(this::begin);
      }
    }
  }

  /**
   * Ends the lease in favour of the named standby or, without a name, of the standby that lags
   * least. If the transfer fails, this member gets a new lease with a new epoch.
   */
  void handOver(@Nullable String name) {
    requireActive();
    successor =
        bestSuccessor(name)
            .orElseThrow(
                () ->
                    new Refusal(
                        Refusal.Kind.CONFLICT,
                        (name == null ? "no standby is" : "'" + name + "' is not a standby that is")
                            + " ready to take over; see 'weft cluster'"));
    resign();
  }

  /** Hands over if a standby is ready that is not leaving too, and returns whether it did. */
  boolean tryHandOverForGood() {
    Optional<Voter> staying = bestSuccessor(null).filter(voter -> isActive() && !isLeaving(voter));
    if (staying.isPresent()) {
      successor = staying.get();
      resign();
    }
    return staying.isPresent();
  }

  void requireActive() {
    if (leaderTerm == null) {
      throw Refusal.unavailable("this ResourceManager is not the active one");
    }
  }

  private boolean isLeaving(Voter voter) {
    return replica.leaving().contains(voter.id());
  }

  private Optional<Voter> bestSuccessor(@Nullable String name) {
    return replica.voters(peerTable::isVoterReachable).stream()
        .filter(
            voter ->
                voter.canVote()
                    && voter.lag() != null
                    && (name == null || name.equals(voter.name())))
        .filter(
            voter ->
                peerTable
                    .helloFrom(voter.name())
                    .filter(hello -> !hello.info().witness() && hello.leaderView() == null)
                    .isPresent())
        .min(
            Comparator.comparing(this::isLeaving)
                .thenComparingLong(voter -> requireNonNull(voter.lag())));
  }

  private void transfer(Voter to) {
    transferring = true;
    replica
        .transferTo(to)
        .whenComplete(
            (steppedDown, timedOut) -> {
              transferring = false;
              successor = null;
            });
  }

  private void begin(ClusterState copy) {
    lastLeaseTerm = replica.term();
    leaderTerm = new LeaderTerm(lastLeaseTerm, copy);
    onElected.accept(leaderTerm);
  }

  private void resign() {
    LeaderTerm ended = requireNonNull(leaderTerm);
    leaderTerm = null;
    ended.end.complete(true);
  }

  /**
   * The lease for one term. It is also the fence: a member that loses the leadership and wins it
   * back must not append what it decided in the earlier term.
   */
  private final class LeaderTerm implements LeaderLease {
    final CompletableFuture<Boolean> end = new CompletableFuture<>();
    final int term;
    final ClusterState state;

    LeaderTerm(int term, ClusterState state) {
      this.term = term;
      this.state = state;
    }

    @Override
    public long epoch() {
      return term;
    }

    @Override
    public ClusterState state() {
      return state;
    }

    @Override
    public CompletableFuture<?> ended() {
      return end;
    }

    boolean isValid() {
      return !end.isDone() && replica.isLeader() && replica.term() == term;
    }

    @Override
    public CompletableFuture<?> append(List<Entry> entries) {
      return CompletableFuture.supplyAsync(this::isValid, loop::execute)
          .thenCompose(
              valid ->
                  valid
                      ? replica.append(entries)
                      : CompletableFuture.failedFuture(
                          new IllegalStateException("epoch " + term + " is over")))
          .whenComplete(
              (committed, failure) -> {
                if (failure != null) {
                  end.complete(true);
                }
              });
    }
  }
}
