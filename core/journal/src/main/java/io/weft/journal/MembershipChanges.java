package io.weft.journal;

import io.weft.journal.membership.MembershipPlanner;
import io.weft.journal.membership.PeerTable;
import io.weft.journal.membership.Removal;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.Voter;
import io.weft.journal.raft.JournalSettings;
import io.weft.journal.raft.Replica;
import java.util.List;
import java.util.Locale;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Changes the group's members, one at a time, while this member is the leader. */
@SuppressWarnings(
    "FutureReturnValueIgnored") // A change that fails is planned again at the next tick.
final class MembershipChanges {
  private static final Logger LOG = LoggerFactory.getLogger(MembershipChanges.class);

  private final JournalSettings settings;
  private final Replica replica;
  private final Leadership leadership;
  private final PeerTable peerTable;
  private boolean changing;

  MembershipChanges(
      JournalSettings settings, Replica replica, Leadership leadership, PeerTable peerTable) {
    this.settings = settings;
    this.replica = replica;
    this.leadership = leadership;
    this.peerTable = peerTable;
  }

  Removal planRemoval(String name) {
    leadership.requireActive();
    return Removal.of(name, voters(), replica.committed().removedMembers(), peerTable);
  }

  void tick() {
    if (changing || leadership.isHandingOver()) {
      return;
    }
    List<String> leaving = replica.leaving();
    if (leaving.contains(replica.id()) && leadership.tryHandOverForGood()) {
      return;
    }
    // Only an active leader removes, so a member that is no witness always stays.
    List<String> others =
        leaving.stream().filter(id -> leadership.isActive() && !id.equals(replica.id())).toList();
    List<Voter> voters = voters();
    MembershipPlanner.removal(voters, others)
        .or(() -> MembershipPlanner.next(voters, candidates(voters)))
        .ifPresent(this::make);
  }

  /**
   * The hellos of the daemons that may be members. Settings that list no others may also begin a
   * new group by themselves, so a leader with such settings admits no new name.
   */
  private List<Hello> candidates(List<Voter> voters) {
    List<String> removed = replica.committed().removedMembers();
    return peerTable.fresh().stream()
        .filter(hello -> hello.initialVoters().equals(replica.initialVoters()))
        .filter(hello -> !removed.contains(hello.id()))
        .filter(
            hello ->
                settings.size() > 1
                    || voters.stream().anyMatch(voter -> voter.name().equals(hello.info().name())))
        .toList();
  }

  private List<Voter> voters() {
    return replica.voters(peerTable::isVoterReachable);
  }

  private void make(MembershipPlanner.Change change) {
    changing = true;
    replica
        .changeMembership(change.id(), change.kind())
        .whenComplete(
            (done, failure) -> {
              changing = false;
              if (failure == null) {
                LOG.info(
                    "the journal's group has changed: {} {}",
                    change.kind().name().toLowerCase(Locale.ROOT),
                    change.id());
              }
            });
  }
}
