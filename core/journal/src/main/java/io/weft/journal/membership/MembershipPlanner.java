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
 * Decides the leader's next membership change. A new member is added if its settings list more
 * members than the group has, or if it replaces an unreachable member of the same name. It joins as
 * a learner and copies the journal. Only then is its predecessor removed and the learner promoted
 * to a voter.
 */
public final class MembershipPlanner {
  /** MicroRaft allows no more learners than this. */
  private static final int MAX_LEARNERS = 2;

  /**
   * A member that lags by no more than this has caught up. Under load, every member lags a little.
   */
  static final long CAUGHT_UP_APPENDS = 100;

  public record Change(String id, ChangeKind kind) {}

  private MembershipPlanner() {}

  /**
   * Returns the first of the {@code leaving} members that can go without the others losing their
   * majority. Do not name the leader among them.
   */
  public static Optional<Change> removal(List<Voter> voters, List<String> leaving) {
    return leaving.stream()
        .filter(
            id ->
                Voter.isQuorum(
                    voters.stream().filter(voter -> !voter.id().equals(id)).toList(),
                    Voter::reachable))
        .findFirst()
        .map(id -> new Change(id, ChangeKind.REMOVE));
  }

  /**
   * Returns the change to make next, if any. {@code hellos} are the fresh hellos of the daemons
   * that are members of this group, or may become members.
   */
  public static Optional<Change> next(List<Voter> voters, List<Hello> hellos) {
    List<Voter> learners = voters.stream().filter(voter -> !voter.voting()).toList();
    return learners.stream()
        .filter(
            voter ->
                hellos.stream()
                    .anyMatch(
                        hello ->
                            !hello.voting()
                                && hello.info().name().equals(voter.name())
                                && !voter.id().equals(hello.id())))
        .findFirst()
        .map(superseded -> new Change(superseded.id(), ChangeKind.REMOVE))
        .or(() -> learners.size() < MAX_LEARNERS ? admission(voters, hellos) : Optional.empty())
        .or(
            () ->
                promotion(
                    voters, learners.stream().filter(MembershipPlanner::hasCaughtUp).toList()));
  }

  private static Optional<Change> admission(List<Voter> voters, List<Hello> hellos) {
    Set<String> names = voters.stream().map(Voter::name).collect(toSet());
    return hellos.stream()
        .filter(
            hello ->
                !hello.voting()
                    && (names.contains(hello.info().name()) || names.size() < hello.listed()))
        .map(hello -> requireNonNull(hello.id()))
        .filter(
            id ->
                voters.stream()
                    .noneMatch(
                        voter ->
                            voter.id().equals(id)
                                || (voter.reachable() && voter.name().equals(Voter.nameIn(id)))))
        .findFirst()
        .map(id -> new Change(id, ChangeKind.ADMIT));
  }

  private static Optional<Change> promotion(List<Voter> members, List<Voter> caughtUp) {
    List<Voter> voters = members.stream().filter(Voter::voting).toList();
    List<Voter> withoutPredecessor =
        caughtUp.stream()
            .filter(
                learner -> voters.stream().noneMatch(voter -> voter.name().equals(learner.name())))
            .toList();
    // Two voters fail twice as often as one, and survive no more, so a lone voter waits for a pair.
    if (withoutPredecessor.size() > (voters.size() == 1 ? 1 : 0)) {
      return Optional.of(new Change(withoutPredecessor.get(0).id(), ChangeKind.PROMOTE));
    }
    return voters.stream()
        .filter(
            voter ->
                !voter.reachable()
                    && caughtUp.stream().anyMatch(learner -> learner.name().equals(voter.name())))
        .findFirst()
        .map(predecessor -> new Change(predecessor.id(), ChangeKind.REMOVE));
  }

  private static boolean hasCaughtUp(Voter voter) {
    return voter.reachable() && voter.lag() != null && voter.lag() <= CAUGHT_UP_APPENDS;
  }
}
