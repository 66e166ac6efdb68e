package io.weft.journal.membership;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.journal.storage.JournalRecord.ChangeKind;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Decides the leader's next change to the group. A newcomer gets a free seat, or that of a silent
 * member of the same name. It copies the journal first, and only then does its predecessor lose the
 * vote, and it gain one.
 */
public final class MembershipPlanner {
  /** MicroRaft's limit. */
  private static final int MAX_WITHOUT_VOTE = 2;

  /** Under load, a member is always a few behind. */
  static final long CAUGHT_UP_APPENDS = 100;

  public record Change(String id, ChangeKind move) {}

  private MembershipPlanner() {}

  /** {@code hellos} are the fresh ones from this group. */
  public static Optional<Change> next(List<Voter> voters, List<Hello> hellos, int size) {
    List<Voter> learners = voters.stream().filter(voter -> !voter.voting()).toList();
    return learners.stream()
        .filter(
            voter ->
                hellos.stream()
                    .anyMatch(
                        hello ->
                            !hello.voting()
                                && hello.card().name().equals(voter.name())
                                && !voter.id().equals(hello.id())))
        .findFirst()
        .map(superseded -> new Change(superseded.id(), ChangeKind.REMOVE))
        .or(
            () ->
                learners.size() < MAX_WITHOUT_VOTE
                    ? admission(voters, hellos, size)
                    : Optional.empty())
        .or(
            () ->
                promotion(
                    voters, learners.stream().filter(MembershipPlanner::hasCaughtUp).toList()));
  }

  private static Optional<Change> admission(List<Voter> voters, List<Hello> hellos, int size) {
    Set<String> names = voters.stream().map(Voter::name).collect(toSet());
    return hellos.stream()
        .filter(
            hello ->
                !hello.voting() && (names.contains(hello.card().name()) || names.size() < size))
        .map(hello -> requireNonNull(hello.id()))
        .filter(
            id ->
                voters.stream()
                    .noneMatch(
                        voter ->
                            voter.id().equals(id)
                                || (voter.inTouch() && voter.name().equals(Voter.nameIn(id)))))
        .findFirst()
        .map(id -> new Change(id, ChangeKind.ADMIT));
  }

  private static Optional<Change> promotion(List<Voter> seats, List<Voter> ready) {
    List<Voter> voters = seats.stream().filter(Voter::voting).toList();
    List<Voter> unopposed =
        ready.stream()
            .filter(seat -> voters.stream().noneMatch(voter -> voter.name().equals(seat.name())))
            .toList();
    // An even number of votes survives no more failures than one fewer, so a group grows in pairs.
    if (unopposed.size() > voters.size() % 2) {
      return Optional.of(new Change(unopposed.get(0).id(), ChangeKind.PROMOTE));
    }
    return voters.stream()
        .filter(
            voter ->
                !voter.inTouch()
                    && ready.stream().anyMatch(seat -> seat.name().equals(voter.name())))
        .findFirst()
        .map(predecessor -> new Change(predecessor.id(), ChangeKind.REMOVE));
  }

  private static boolean hasCaughtUp(Voter voter) {
    return voter.inTouch() && voter.lag() != null && voter.lag() <= CAUGHT_UP_APPENDS;
  }
}
