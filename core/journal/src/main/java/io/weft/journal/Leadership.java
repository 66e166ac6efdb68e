package io.weft.journal;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Image;
import io.weft.protocol.Loop;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns Raft's leadership into a {@link Lead} for the engine, or hands it on to another member. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback only passes a result on.
final class Leadership {
  private final Replica replica;
  private final Loop loop;
  private final Acquaintances others;
  private final boolean witness;
  private final Consumer<Lead> onLead;

  /** The office that has begun. It is {@code active} once its copy of the state is made. */
  private @Nullable Office office;

  private boolean active;
  private @Nullable Seat successor;
  private boolean transferring;

  Leadership(
      Replica replica, Loop loop, Acquaintances others, boolean witness, Consumer<Lead> onLead) {
    this.replica = replica;
    this.loop = loop;
    this.others = others;
    this.witness = witness;
    this.onLead = onLead;
  }

  boolean isActive() {
    return active;
  }

  boolean isHandingOver() {
    return transferring;
  }

  /** Catches up with what Raft has just done. */
  void review() {
    if (office != null && !office.holds()) {
      resign();
    }
    if (!replica.leads()) {
      successor = null;
    } else if (office == null && !transferring && replica.isSettled()) {
      // A witness must be able to win, for when only it has the whole journal.
      successor = witness ? bestSuccessor(null).orElse(null) : successor;
      if (successor != null) {
        transfer(successor);
      } else if (!witness) {
        begin();
      }
    }
  }

  /**
   * Ends the lead, for a standby of this name or else the best. If that fails to take it, a new
   * lead begins here.
   */
  void handOver(@Nullable String name) {
    if (!active) {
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

  private Optional<Seat> bestSuccessor(@Nullable String name) {
    return replica.seats(others::hearsSeat).stream()
        .filter(
            seat ->
                seat.votesNow() && seat.lag() != null && (name == null || name.equals(seat.name())))
        .filter(
            seat ->
                others
                    .from(seat.name())
                    .filter(hello -> !hello.card().witness() && hello.reign() == null)
                    .isPresent())
        .min(Comparator.comparingLong(seat -> requireNonNull(seat.lag())));
  }

  private void transfer(Seat to) {
    transferring = true;
    replica
        .transferTo(to)
        .whenComplete(
            (steppedDown, timedOut) -> {
              transferring = false;
              successor = null;
            });
  }

  private void begin() {
    Office begun = new Office(replica.term());
    office = begun;
    List<Image> snapshot = replica.committed().snapshot();
    // A large state takes longer to copy than the followers would wait for a heartbeat.
    loop.offload(
        () -> {
          ClusterState copy = ClusterState.restore(snapshot);
          loop.execute(
              () -> {
                if (begun.holds()) {
                  active = true;
                  onLead.accept(new Granted(begun, begun.term, copy));
                }
              });
        });
  }

  private void resign() {
    Office ended = requireNonNull(office);
    office = null;
    active = false;
    ended.end.complete(true);
  }

  private record Granted(Office office, long epoch, ClusterState state) implements Lead {
    @Override
    public CompletableFuture<?> append(List<Entry> entries) {
      return office.append(entries);
    }

    @Override
    public CompletableFuture<?> ended() {
      return office.end;
    }
  }

  /**
   * The fence: a member that loses the lead and wins it back must not append what it decided
   * before.
   */
  private final class Office {
    final CompletableFuture<Boolean> end = new CompletableFuture<>();
    final int term;

    Office(int term) {
      this.term = term;
    }

    boolean holds() {
      return !end.isDone() && replica.leads() && replica.term() == term;
    }

    CompletableFuture<?> append(List<Entry> entries) {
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
