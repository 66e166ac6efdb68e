package io.weft.journal.membership;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.weft.journal.membership.QuorumStatus.Member;
import io.weft.journal.membership.QuorumStatus.Role;
import io.weft.journal.messages.MemberInfo;
import io.weft.journal.messages.PeerMessage.Hello;
import io.weft.journal.messages.PeerMessage.LeaderView;
import io.weft.journal.messages.Voter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Works out a member's {@link QuorumStatus}, and describes any problem in words for the operator.
 */
public final class QuorumMonitor {
  private final PeerTable peerTable;
  private final int size;

  /** {@code size} is how many members the group should have at least. */
  public QuorumMonitor(PeerTable peerTable, int size) {
    this.peerTable = peerTable;
    this.size = size;
  }

  /** The status while there is a leader, which may be this member. {@code leader} is its hello. */
  public QuorumStatus withLeader(Hello leader) {
    LeaderView leaderView = requireNonNull(leader.leaderView());
    String name = leader.info().name();
    List<Member> members = members(leaderView.voters(), leaderView.active() ? name : null);
    return new QuorumStatus(
        leaderView.term(),
        members,
        leaderView.active()
            ? takeoverObstacle(name, leaderView.voters(), members)
            : electionObstacle(members),
        Voter.countVoting(leaderView.voters()),
        true,
        groupSize(leaderView.voters()),
        false);
  }

  /**
   * The status while there is no leader. {@code voters} is empty if this member has no group yet.
   */
  public QuorumStatus withoutLeader(long epoch, List<Voter> voters) {
    List<Member> members = members(voters, null);
    if (voters.isEmpty()) {
      return new QuorumStatus(epoch, members, groupObstacle(members), size, false, size, false);
    }
    if (Voter.isQuorum(voters, Voter::reachable)) {
      return new QuorumStatus(
          epoch,
          members,
          electionObstacle(members),
          Voter.countVoting(voters),
          true,
          groupSize(voters),
          false);
    }
    return new QuorumStatus(
        epoch,
        members,
        "no majority of the ResourceManagers is in touch, as "
            + describeDown(members)
            + "; containers keep running, but nothing can change until enough are back",
        Voter.countVoting(voters),
        false,
        groupSize(voters),
        false);
  }

  private int groupSize(List<Voter> voters) {
    return Math.max(size, Voter.countNames(voters));
  }

  private List<Member> members(List<Voter> voters, @Nullable String active) {
    Map<String, Member> byName = new TreeMap<>();
    peerTable
        .fresh()
        .forEach(
            hello ->
                byName.put(
                    hello.info().name(),
                    new Member(hello.info().name(), Role.DOWN, hello.info(), null, true)));
    for (Voter voter : voters) {
      MemberInfo info = peerTable.info(voter.name());
      Role role =
          !voter.canVote()
              ? Role.DOWN
              : voter.name().equals(active)
                  ? Role.ACTIVE
                  : info != null && info.witness() ? Role.WITNESS : Role.STANDBY;
      byName.put(
          voter.name(),
          new Member(voter.name(), role, info, voter.lag(), peerTable.isReachable(voter.name())));
    }
    return List.copyOf(byName.values());
  }

  private @Nullable String takeoverObstacle(
      String active, List<Voter> voters, List<Member> members) {
    if (Voter.isQuorum(voters, voter -> voter.reachable() && !voter.name().equals(active))
        && hasStandby(members)) {
      return null;
    }
    if (members.stream().anyMatch(member -> member.role() == Role.DOWN)) {
      return describeDown(members);
    }
    if (members.size() < size) {
      return "only " + members.size() + " of the " + size + " in 'resourceManagers' ever joined";
    }
    if (members.size() == 1) {
      return "there is no standby";
    }
    return hasStandby(members)
        ? "a majority of two voters needs both; add a third"
        : "all the others are witnesses";
  }

  private static String electionObstacle(List<Member> members) {
    return hasStandby(members)
        ? "a ResourceManager is taking over"
        : "only witnesses are up; start a ResourceManager";
  }

  private String groupObstacle(List<Member> members) {
    return peerTable.fresh().stream()
            .allMatch(hello -> hello.id() != null && hello.initialVoters().isEmpty())
        ? "a new cluster begins when exactly the "
            + size
            + " in 'resourceManagers' have met, and so far these have: "
            + members.stream().map(Member::name).collect(joining(", "))
        : "this ResourceManager has no journal, and waits for a majority of the others to give it one";
  }

  private static boolean hasStandby(List<Member> members) {
    return members.stream().anyMatch(member -> member.role() == Role.STANDBY);
  }

  private static String describeDown(List<Member> members) {
    return members.stream()
        .filter(member -> member.role() == Role.DOWN)
        .map(
            member ->
                member.name() + (member.reachable() ? " has yet to join" : " does not answer"))
        .collect(joining(" and "));
  }
}
