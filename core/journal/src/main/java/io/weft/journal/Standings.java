package io.weft.journal;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.weft.journal.PeerMessage.Hello;
import io.weft.journal.PeerMessage.Reign;
import io.weft.journal.Standing.Member;
import io.weft.journal.Standing.Role;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out a member's {@link Standing}, and puts what is wrong into words. */
final class Standings {
  private final Acquaintances others;
  private final int size;

  Standings(Acquaintances others, int size) {
    this.others = others;
    this.size = size;
  }

  /** {@code leader} is the hello of whoever leads, this member included. */
  Standing under(Hello leader) {
    Reign reign = requireNonNull(leader.reign());
    String name = leader.card().name();
    List<Member> members = members(reign.seats(), reign.active() ? name : null);
    return new Standing(
        reign.term(),
        members,
        reign.active() ? takeoverObstacle(name, reign.seats(), members) : electionObstacle(members),
        Seat.votes(reign.seats()),
        true);
  }

  /** There are no seats while this member has no group. */
  Standing leaderless(long epoch, List<Seat> seats) {
    List<Member> members = members(seats, null);
    if (seats.isEmpty()) {
      return new Standing(epoch, members, groupObstacle(members), size, false);
    }
    if (Seat.majorityOf(seats, Seat::inTouch)) {
      return new Standing(epoch, members, electionObstacle(members), Seat.votes(seats), true);
    }
    return new Standing(
        epoch,
        members,
        "no majority of the ResourceManagers is in touch, as "
            + down(members)
            + "; containers keep running, but nothing can change until enough are back",
        Seat.votes(seats),
        false);
  }

  private List<Member> members(List<Seat> seats, @Nullable String active) {
    Map<String, Member> byName = new TreeMap<>();
    others
        .fresh()
        .forEach(
            hello ->
                byName.put(
                    hello.card().name(),
                    new Member(hello.card().name(), Role.DOWN, hello.card(), null, true)));
    for (Seat seat : seats) {
      Card card = others.card(seat.name());
      Role role =
          !seat.votesNow()
              ? Role.DOWN
              : seat.name().equals(active)
                  ? Role.ACTIVE
                  : card != null && card.witness() ? Role.WITNESS : Role.STANDBY;
      byName.put(
          seat.name(), new Member(seat.name(), role, card, seat.lag(), others.hears(seat.name())));
    }
    return List.copyOf(byName.values());
  }

  private @Nullable String takeoverObstacle(String active, List<Seat> seats, List<Member> members) {
    if (Seat.majorityOf(seats, seat -> seat.inTouch() && !seat.name().equals(active))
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
