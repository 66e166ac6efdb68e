package io.weft.journal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.weft.journal.PeerMessage.Hello;
import io.weft.journal.Stored.Move;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides the leader's next change to the group. A newcomer gets a free seat, or that of a silent
 * member of the same name. It copies the journal first, and only then does its predecessor lose the
 * vote, and it gain one.
 */
final class Seating {
  /** MicroRaft's limit. */
  private static final int MAX_WITHOUT_VOTE = 2;

  /** Under load, a member is always a few behind. */
  static final long CAUGHT_UP_APPENDS = 100;

  record Change(String id, Move move) {}

  private Seating() {}

  /** {@code hellos} are the fresh ones from this group. */
  static Optional<Change> next(List<Seat> seats, List<Hello> hellos, int size) {
    List<Seat> learners = seats.stream().filter(seat -> !seat.voting()).toList();
    return learners.stream()
        .filter(
            seat ->
                hellos.stream()
                    .anyMatch(
                        hello ->
                            !hello.voting()
                                && hello.card().name().equals(seat.name())
                                && !seat.id().equals(hello.id())))
        .findFirst()
        .map(superseded -> new Change(superseded.id(), Move.REMOVE))
        .or(
            () ->
                learners.size() < MAX_WITHOUT_VOTE
                    ? admission(seats, hellos, size)
                    : Optional.empty())
        .or(() -> promotion(seats, learners.stream().filter(Seating::hasCaughtUp).toList()));
  }

  private static Optional<Change> admission(List<Seat> seats, List<Hello> hellos, int size) {
    Set<String> names = seats.stream().map(Seat::name).collect(toSet());
    return hellos.stream()
        .filter(
            hello ->
                !hello.voting() && (names.contains(hello.card().name()) || names.size() < size))
        .map(hello -> requireNonNull(hello.id()))
        .filter(
            id ->
                seats.stream()
                    .noneMatch(
                        seat ->
                            seat.id().equals(id)
                                || (seat.inTouch() && seat.name().equals(Seat.nameIn(id)))))
        .findFirst()
        .map(id -> new Change(id, Move.ADMIT));
  }

  private static Optional<Change> promotion(List<Seat> seats, List<Seat> ready) {
    List<Seat> voters = seats.stream().filter(Seat::voting).toList();
    List<Seat> unopposed =
        ready.stream()
            .filter(seat -> voters.stream().noneMatch(voter -> voter.name().equals(seat.name())))
            .toList();
    // An even number of votes survives no more failures than one fewer, so a group grows in pairs.
    if (unopposed.size() > voters.size() % 2) {
      return Optional.of(new Change(unopposed.get(0).id(), Move.PROMOTE));
    }
    return voters.stream()
        .filter(
            voter ->
                !voter.inTouch()
                    && ready.stream().anyMatch(seat -> seat.name().equals(voter.name())))
        .findFirst()
        .map(predecessor -> new Change(predecessor.id(), Move.REMOVE));
  }

  private static boolean hasCaughtUp(Seat seat) {
    return seat.inTouch() && seat.lag() != null && seat.lag() <= CAUGHT_UP_APPENDS;
  }
}
