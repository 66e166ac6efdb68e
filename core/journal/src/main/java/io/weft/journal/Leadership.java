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
 * Turns Raft's leadership into a {@link LeaderLease} for the engine, or hands it on to another
 * member.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback only passes a result on.
final class Leadership {
  private final Replica replica;
  private final Loop loop;
  private final PeerTable others;
  private final boolean witness;
  private final Consumer<LeaderLease> onLead;

  private @Nullable LeaderTerm leaderTerm;
  private @Nullable Voter successor;
  private boolean transferring;
  private int lastLedTerm;

  Leadership(
      Replica replica, Loop loop, PeerTable others, boolean witness, Consumer<LeaderLease> onLead) {
    this.replica = replica;
    this.loop = loop;
    this.others = others;
    this.witness = witness;
    this.onLead = onLead;
  }

  boolean isActive() {
    return leaderTerm != null;
  }

  boolean isHandingOver() {
    return transferring;
  }

  /** Catches up with what Raft has just done. */
  void review() {
    if (leaderTerm != null && !leaderTerm.holds()) {
      resign();
    }
    if (leaderTerm == null && !witness) {
      replica.spareState().prepare(replica.committed(), loop);
    }
    if (!replica.leads()) {
      successor = null;
    } else if (leaderTerm == null && !transferring && replica.isSettled()) {
      // A witness must be able to win, for when only it has the whole journal.
      successor = witness ? bestSuccessor(null).orElse(null) : successor;
      if (successor != null) {
        transfer(successor);
      } else if (replica.term() == lastLedTerm) {
        // Nodes would ignore a second engine in an epoch whose first they have joined.
        replica.beginNewTerm();
      } else {
        replica.spareState().take().ifPresent(this::begin);
      }
    }
  }

  /**
   * Ends the lead, for a standby of this name or else the best. If that fails to take it, a new
   * lead begins here, in a new epoch.
   */
  void handOver(@Nullable String name) {
    if (leaderTerm == null) {
      throw Refusal.unavailable("this ResourceManager is not the active one");
    }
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

  private Optional<Voter> bestSuccessor(@Nullable String name) {
    return replica.seats(others::hearsSeat).stream()
        .filter(
            voter ->
                voter.votesNow()
                    && voter.lag() != null
                    && (name == null || name.equals(voter.name())))
        .filter(
            voter ->
                others
                    .from(voter.name())
                    .filter(hello -> !hello.card().witness() && hello.reign() == null)
                    .isPresent())
        .min(Comparator.comparingLong(voter -> requireNonNull(voter.lag())));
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
    lastLedTerm = replica.term();
    leaderTerm = new LeaderTerm(lastLedTerm, copy);
    onLead.accept(leaderTerm);
  }

  private void resign() {
    LeaderTerm ended = requireNonNull(leaderTerm);
    leaderTerm = null;
    ended.end.complete(true);
  }

  /**
   * The fence: a member that loses the lead and wins it back must not append what it decided
   * before.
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

    boolean holds() {
      return !end.isDone() && replica.leads() && replica.term() == term;
    }

    @Override
    public CompletableFuture<?> append(List<Entry> entries) {
      return CompletableFuture.supplyAsync(this::holds, loop::execute)
          .thenCompose(
              holds ->
                  holds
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
