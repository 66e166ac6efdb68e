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

/** Works out a member's {@link QuorumStatus}, and puts what is wrong into words. */
public final class QuorumMonitor {
  private final PeerTable others;
  private final int size;

  public QuorumMonitor(PeerTable others, int size) {
    this.others = others;
    this.size = size;
  }

  /** {@code leader} is the hello of whoever leads, this member included. */
  public QuorumStatus under(Hello leader) {
    LeaderView leaderView = requireNonNull(leader.reign());
    String name = leader.card().name();
    List<Member> members = members(leaderView.seats(), leaderView.active() ? name : null);
    return new QuorumStatus(
        leaderView.term(),
        members,
        leaderView.active()
            ? takeoverObstacle(name, leaderView.seats(), members)
            : electionObstacle(members),
        Voter.votes(leaderView.seats()),
        true);
  }

  /** There are no seats while this member has no group. */
  public QuorumStatus leaderless(long epoch, List<Voter> voters) {
    List<Member> members = members(voters, null);
    if (voters.isEmpty()) {
      return new QuorumStatus(epoch, members, groupObstacle(members), size, false);
    }
    if (Voter.majorityOf(voters, Voter::inTouch)) {
      return new QuorumStatus(epoch, members, electionObstacle(members), Voter.votes(voters), true);
    }
    return new QuorumStatus(
        epoch,
        members,
        "no majority of the ResourceManagers is in touch, as "
            + down(members)
            + "; containers keep running, but nothing can change until enough are back",
        Voter.votes(voters),
        false);
  }

  private List<Member> members(List<Voter> voters, @Nullable String active) {
    Map<String, Member> byName = new TreeMap<>();
    others
        .fresh()
        .forEach(
            hello ->
                byName.put(
                    hello.card().name(),
                    new Member(hello.card().name(), Role.DOWN, hello.card(), null, true)));
    for (Voter voter : voters) {
      MemberInfo info = others.card(voter.name());
      Role role =
          !voter.votesNow()
              ? Role.DOWN
              : voter.name().equals(active)
                  ? Role.ACTIVE
                  : info != null && info.witness() ? Role.WITNESS : Role.STANDBY;
      byName.put(
          voter.name(),
          new Member(voter.name(), role, info, voter.lag(), others.hears(voter.name())));
    }
    return List.copyOf(byName.values());
  }

  private @Nullable String takeoverObstacle(
      String active, List<Voter> voters, List<Member> members) {
    if (Voter.majorityOf(voters, voter -> voter.inTouch() && !voter.name().equals(active))
        && hasStandby(members)) {
      return null;
    }
    if (members.stream().anyMatch(member -> member.role() == Role.DOWN)) {
      return down(members);
    }
    return members.size() < size
        ? "only " + members.size() + " of the " + size + " in 'resourceManagers' ever joined"
        : size == 1 ? "there is no standby" : "all the others are witnesses";
  }

  private static String electionObstacle(List<Member> members) {
    return hasStandby(members)
        ? "a ResourceManager is taking over"
        : "only witnesses are up; start a ResourceManager";
  }

  private String groupObstacle(List<Member> members) {
    return others.fresh().stream()
            .allMatch(hello -> hello.id() != null && hello.founders().isEmpty())
        ? "a new cluster begins when exactly the "
            + size
            + " in 'resourceManagers' have met, and so far these have: "
            + members.stream().map(Member::name).collect(joining(", "))
        : "this ResourceManager has no journal, and waits for a majority of the others to give it one";
  }

  private static boolean hasStandby(List<Member> members) {
    return members.stream().anyMatch(member -> member.role() == Role.STANDBY);
  }

  private static String down(List<Member> members) {
    return members.stream()
        .filter(member -> member.role() == Role.DOWN)
        .map(member -> member.name() + (member.heard() ? " has yet to join" : " does not answer"))
        .collect(joining(" and "));
  }
}
