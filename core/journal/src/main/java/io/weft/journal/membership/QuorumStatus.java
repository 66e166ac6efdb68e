package io.weft.journal.membership;

import io.weft.journal.messages.MemberInfo;
import io.weft.protocol.FeatureLevel;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The state of the journal's group, as one member sees it.
 *
 * @param epoch the highest epoch that this member knows of
 * @param members sorted by name, with each name once
 * @param obstacle why no ResourceManager is active or, if one is, why no other could take over;
 *     null if all is well
 * @param voterCount how many members have a vote, whether or not they are reachable
 * @param hasQuorum whether enough voters are reachable for a ResourceManager to be or become active
 * @param groupSize how many members the group has or, while some have yet to join, is to have
 * @param removed whether an administrator has removed this member, which then takes no part
 */
public record QuorumStatus(
    long epoch,
    List<Member> members,
    @Nullable String obstacle,
    int voterCount,
    boolean hasQuorum,
    int groupSize,
    boolean removed) {
  public static final QuorumStatus STARTING =
      new QuorumStatus(0, List.of(), "the ResourceManager is starting", 1, true, 1, false);

  /** A learner counts as down, since it does not yet add to the quorum. */
  public enum Role {
    ACTIVE,
    STANDBY,
    WITNESS,
    DOWN
  }

  /**
   * One ResourceManager or witness.
   *
   * @param info what it last said about itself, or null if no member has heard from it
   * @param lag how many committed appends it lacks, if that is known
   * @param reachable whether this member has had a hello from it within the timeout
   */
  public record Member(
      String name, Role role, @Nullable MemberInfo info, @Nullable Long lag, boolean reachable) {}

  public Optional<MemberInfo> active() {
    return members.stream()
        .filter(member -> member.role() == Role.ACTIVE)
        .findFirst()
        .map(Member::info);
  }

  public boolean isActive(String name) {
    return active().filter(info -> info.name().equals(name)).isPresent();
  }

  public boolean isReachable(String name) {
    return members.stream().anyMatch(member -> member.reachable() && member.name().equals(name));
  }

  /** Whether a ResourceManager is active, and the named member is a voter that has caught up. */
  public boolean isInSync(String name) {
    return active().isPresent()
        && members.stream()
            .anyMatch(
                member ->
                    member.name().equals(name)
                        && member.role() != Role.DOWN
                        && member.lag() != null
                        && member.lag() <= MembershipPlanner.CAUGHT_UP_APPENDS);
  }

  /**
   * The highest feature level that every member has. A member that is unknown counts as old, and so
   * does each that has yet to join, as after a restore.
   */
  public int commonFeatureLevel() {
    return members.size() < Math.max(groupSize, voterCount)
        ? FeatureLevel.FIRST
        : members.stream()
            .map(Member::info)
            .mapToInt(info -> info == null ? FeatureLevel.FIRST : info.version().featureLevel())
            .min()
            .orElseThrow();
  }

  /** The status of this member once it has been removed. {@code notice} says so to the operator. */
  public QuorumStatus asRemoved(String notice) {
    return new QuorumStatus(epoch, members, notice, voterCount, false, groupSize, true);
  }

  public boolean canTakeOver() {
    return obstacle == null;
  }
}
