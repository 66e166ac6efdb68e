package io.weft.journal.membership;

import io.weft.journal.messages.MemberInfo;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The group as one member sees it.
 *
 * @param epoch the highest that it knows of
 * @param members by name, each once
 * @param obstacle why there is no active ResourceManager, or else why none could take over; or null
 * @param votes how many members have one, in touch or not
 * @param hasMajority whether enough are in touch for one to be, or to become, active
 */
public record QuorumStatus(
    long epoch, List<Member> members, @Nullable String obstacle, int votes, boolean hasMajority) {
  public static final QuorumStatus STARTING =
      new QuorumStatus(0, List.of(), "the ResourceManager is starting", 1, true);

  /** One that has no vote yet is down, since it is of no help yet. */
  public enum Role {
    ACTIVE,
    STANDBY,
    WITNESS,
    DOWN
  }

  /**
   * One ResourceManager or witness.
   *
   * @param card its last, if anybody has had one
   * @param lag how many committed appends it lacks, if that is known
   * @param heard whether it has spoken to this member lately
   */
  public record Member(
      String name, Role role, @Nullable MemberInfo card, @Nullable Long lag, boolean heard) {}

  public Optional<MemberInfo> active() {
    return members.stream()
        .filter(member -> member.role() == Role.ACTIVE)
        .findFirst()
        .map(Member::card);
  }

  public boolean isActive(String name) {
    return active().filter(info -> info.name().equals(name)).isPresent();
  }

  public boolean hears(String name) {
    return members.stream().anyMatch(member -> member.heard() && member.name().equals(name));
  }

  /** Whether one is active, and the member of this name has a vote and has caught up. */
  public boolean isInStep(String name) {
    return active().isPresent()
        && members.stream()
            .anyMatch(
                member ->
                    member.name().equals(name)
                        && member.role() != Role.DOWN
                        && member.lag() != null
                        && member.lag() <= MembershipPlanner.CAUGHT_UP_APPENDS);
  }

  public boolean canTakeOver() {
    return obstacle == null;
  }
}
